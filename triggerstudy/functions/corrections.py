"""Corrections in correctionlib's JSON."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import ValidationError

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, suggest
from triggerstudy.expressions.calls import FunctionError
from triggerstudy.functions.function import Input, check_against, first_line, library, row_as_text, whole_numbers

_REFUSALS = (RuntimeError, ValueError, IndexError, OverflowError)  # what becomes of correctionlib's C++ exceptions


def _correction_set(text: str) -> Any:
    correctionlib = library("correctionlib", extra="correctionlib")
    with suppress(*_REFUSALS):
        return correctionlib.CorrectionSet.from_string(text)
    # The schema is much slower, but it takes the edges [0, 20] for [0.0, 20.0], and says where a fault lies.
    schema = library("correctionlib.schemav2", extra="correctionlib")
    try:
        return schema.CorrectionSet.model_validate_json(text).to_evaluator()
    except ValidationError as error:
        deepest = max(error.errors(), key=lambda problem: len(problem["loc"]))
        where = ".".join(map(str, deepest["loc"]))
        reason = f"{where}: {deepest['msg']}" if where else deepest["msg"]
    except _REFUSALS as error:
        reason = first_line(error)
    raise StudyError(f"correctionlib cannot read this file: {reason}.")


class Correction:
    """A plain or a compound correction."""

    can_refuse = True

    def __init__(self, text: str, name: str | None) -> None:
        corrections = _correction_set(text)
        names = [*corrections, *corrections.compound]
        if name is None and len(names) != 1:
            raise StudyError(f"this file holds {len(names)} corrections; give one's name.{suggest('', names)}")
        self._name = names[0] if name is None else name
        if self._name not in names:
            raise StudyError(f"this file has no correction {self._name}.{suggest(self._name, names)}")
        self._text = text
        is_compound = self._name in list(corrections.compound)
        self._correction = corrections.compound[self._name] if is_compound else corrections[self._name]
        self._types = [variable.type for variable in self._correction.inputs]
        self._inputs = [Input(variable.name, variable.type == "string") for variable in self._correction.inputs]

    def __reduce__(self) -> tuple[Any, ...]:
        return Correction, (self._text, self._name)

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        check_against(self._inputs, texts)
        for each, text in zip(self._inputs, texts):
            if text is None:
                continue
            choices = self._choices.get(each.name)
            if choices and text not in choices:
                raise FunctionError(f'has no {each.name} "{text}".{suggest(text, choices)}')

    @cached_property
    def _choices(self) -> dict[str, list[str]]:
        """The texts that each input may be, unless it may be any. correctionlib's evaluator does not tell them."""
        content = json.loads(self._text)
        names = {self._name}
        for compound in content.get("compound_corrections") or ():
            if compound["name"] == self._name:
                names = set(compound["stack"])
        pending = [correction["data"] for correction in content["corrections"] if correction["name"] in names]
        choices: dict[str, set[str]] = {}
        with_default = set()
        while pending:
            node = pending.pop()
            if node.get("nodetype") == "category":
                choices.setdefault(node["input"], set()).update(str(item["key"]) for item in node["content"])
                if node.get("default") is not None:
                    with_default.add(node["input"])
            for value in node.values():
                members = value if isinstance(value, list) else [value]
                pending += [member for member in members if isinstance(member, dict)]
        return {name: sorted(keys) for name, keys in choices.items() if name not in with_default}

    def __call__(self, *inputs: Any) -> Array:
        values = []
        for value, each, kind in zip(inputs, self._inputs, self._types):
            if kind == "int":
                value = whole_numbers(value, each.name)
            elif kind == "real":
                value = value.astype(float, copy=False)
            values.append(value)
        try:
            return np.asarray(self._correction.evaluate(*values))
        except _REFUSALS as error:
            where = row_as_text(self._inputs, inputs, self._first_refused(values))
            raise FunctionError(f"has no value at {where}. correctionlib says: {first_line(error)}.") from None

    def _first_refused(self, values: list[Any]) -> int:
        """The first row that correctionlib refuses. Its error does not say which, so the rows are halved."""
        start = 0
        stop = max((len(value) for value in values if not isinstance(value, str)), default=1)
        while stop - start > 1:
            middle = (start + stop) // 2
            first_half = [value if isinstance(value, str) else value[start:middle] for value in values]
            try:
                self._correction.evaluate(*first_half)
                start = middle
            except _REFUSALS:
                stop = middle
        return start
