"""What all of a study's functions have in common."""

import importlib
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, is_lack_of_memory
from triggerstudy.base.frozen import frozen
from triggerstudy.base.parcels import Parcel
from triggerstudy.expressions.calls import FunctionError


class Evaluator(Protocol):
    """A model, a correction or the like, as `expressions.calls.Function` describes it, but without a name.

    Its FunctionErrors are sentences that lack their subject, such as "takes 2 inputs.": `StudyFunction` puts the name
    first. It is pickled with all its data, so that a worker needs no file.
    """

    @property
    def can_refuse(self) -> bool: ...

    def check_inputs(self, texts: Sequence[str | None]) -> None: ...

    def __call__(self, *inputs: Any) -> Array: ...


@frozen(eq=False)
class StudyFunction:
    """An evaluator under its name. This is what a task carries, and it is small."""

    name: str
    description: str
    parcel: Parcel[Evaluator]

    @property
    def fingerprint(self) -> str:
        return self.parcel.key

    @property
    def can_refuse(self) -> bool:
        return self.parcel.content.can_refuse

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        try:
            self.parcel.content.check_inputs(texts)
        except FunctionError as error:
            raise FunctionError(f"{self.name} {error}") from None

    def __call__(self, *inputs: Array | str) -> Array:
        try:
            return self.parcel.content(*inputs)
        except FunctionError as error:
            raise FunctionError(f"{self.name} {error}") from None


class Input(NamedTuple):
    """What a function takes in one position."""

    name: str
    is_text: bool = False


def check_against(inputs: Sequence[Input], texts: Sequence[str | None]) -> None:
    """Raises FunctionError unless a call has as many inputs, with text in the same places."""
    if len(texts) != len(inputs):
        names = ", ".join(each.name for each in inputs)
        raise FunctionError(f"takes {count_of_inputs(len(inputs))} ({names}), not {len(texts)}.")
    for each, text in zip(inputs, texts):
        if each.is_text and text is None:
            raise FunctionError(f"takes text in quotes as its {each.name}, not a number.")
        if not each.is_text and text is not None:
            raise FunctionError(f'takes a number as its {each.name}, not "{text}".')


def count_of_inputs(count: int) -> str:
    return "1 input" if count == 1 else f"{count} inputs"


def whole_numbers(values: Array, input_name: str) -> Array:
    """As int64, without rounding any."""
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if values.dtype.kind == "f" and (whole != values).any():
        raise FunctionError(f"takes a whole number as its {input_name}, not {values[whole != values][0]!s}.")
    return whole


def row_as_text(inputs: Sequence[Input], values: Sequence[Array | str], row: int) -> str:
    """Such as `run = 7, kind = "up"`."""
    shown = [f'"{value}"' if isinstance(value, str) else str(value[row]) for value in values]
    return ", ".join(f"{each.name} = {value}" for each, value in zip(inputs, shown))


def library(module: str, extra: str) -> Any:
    """A library that triggerstudy installs only with an extra."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        if is_lack_of_memory(error):
            raise
        raise StudyError(f'this needs {module}, which `pip install "triggerstudy[{extra}]"` adds.') from None


def first_line(error: BaseException) -> str:
    """Of a library's error, to end a sentence with."""
    return str(error).strip().partition("\n")[0].removesuffix(".")
