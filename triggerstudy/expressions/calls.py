"""Calls of the functions that a study brings along: models, corrections, maps, tables and Python functions."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions import graph, ops
from triggerstudy.expressions.graph import Kind, Node
from triggerstudy.expressions.kernels import BadValues
from triggerstudy.expressions.ops import Op
from triggerstudy.expressions.terms import Misuse, Term, broadcast


class FunctionError(Exception):
    """A function does not take these inputs. The message is a sentence, to which the call's place is added."""


class Function(Protocol):
    """What the language needs of a study's function.

    It is pickled with the program, so it must pickle alike each time and hold nothing large. What it needs from a
    file, it loads when it is first called in a process.
    """

    @property
    def name(self) -> str: ...

    @property
    def fingerprint(self) -> str:
        """Changes whenever its results may. It is part of the program, and so of the keys of the cache."""

    @property
    def can_refuse(self) -> bool:
        """Whether some numbers are an error to it. If so, it is kept from the rows that a condition drops."""

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        """Raises FunctionError unless it can be called so. Each input is given as its text, or None for a number."""

    def __call__(self, *inputs: Array | str) -> Array:
        """A number for each row, or FunctionError. The arrays are equally long, not empty, and free of NaN."""


@frozen
class _Call:
    """The data of a call's node."""

    function: Function
    fingerprint: str
    texts: tuple[str | None, ...]

    def __hash__(self) -> int:
        return hash((self.fingerprint, self.texts))  # the function itself need not be hashable


def called(function: Function, arguments: list[Term], events: Node) -> Term:
    """The function's value entry by entry. It is missing where an argument is, and outside the mask `events`."""
    texts = tuple(map(_text_of, arguments))
    try:
        function.check_inputs(texts)
    except FunctionError as error:
        raise Misuse(str(error)) from None
    result, operands = broadcast(term for term, text in zip(arguments, texts) if text is None)
    inputs = [graph.unwrap(operand.number) for operand in operands]
    needed = [each.present for each in inputs]
    if not all(each.values.constant for each in inputs):
        in_events = Term(value=events).within(result.rows)
        needed.append(in_events.along(result.axis).number if result.axis else in_events.number)
    op = CALL_THAT_MAY_REFUSE if function.can_refuse else CALL
    data = _Call(function, function.fingerprint, texts)
    values = [each.values for each in inputs]
    return result.holding(graph.node(op, graph.all_of(needed), *values, kind=Kind.DOUBLE, data=data))


def _text_of(argument: Term) -> str | None:
    value = argument.content
    if value.kind is not Kind.TEXT:
        return None
    if value.op is not ops.TEXT:
        raise Misuse('a function takes text only as it is written in the study, such as "nominal".')
    return str(value.data)


def _evaluate(*arguments: Any) -> Array:
    """The kernel: from the mask of the rows that are needed, the numeric inputs, and the `_Call`."""
    *given, call = arguments
    arrays = np.broadcast_arrays(*map(np.atleast_1d, given))
    shape = arrays[0].shape  # which is not flat within a search
    needed, *columns = [array.reshape(-1) for array in arrays]
    for column in columns:
        if column.dtype.kind == "f":
            needed = needed & ~np.isnan(column)
    result = np.full(len(needed), np.nan)
    if not needed.any():
        return result.reshape(shape)
    rows = slice(None) if needed.all() else np.flatnonzero(needed)
    # Copies, since other steps use the same arrays and a Python function may write to its arguments.
    numbers = (column[rows].copy() for column in columns)
    inputs = [next(numbers) if text is None else text for text in call.texts]
    try:
        result[rows] = call.function(*inputs)
    except FunctionError as error:
        raise BadValues(str(error).removesuffix(".")) from None
    return result.reshape(shape)


CALL = Op("call", _evaluate, is_costly=True)
CALL_THAT_MAY_REFUSE = Op("call that may refuse", _evaluate, can_refuse=True)
