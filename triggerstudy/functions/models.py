"""ONNX models, through onnxruntime."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, is_lack_of_memory, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.expressions.calls import FunctionError
from triggerstudy.functions.function import Input, check_against, count_of_inputs, first_line, library, whole_numbers

_ROWS_AT_ONCE = 4096  # a network's layers then stay in the processor's cache, however large the chunk
_ONLY_FATAL_MESSAGES = 4  # onnxruntime would print what it also raises
_SUM_TOLERANCE = 0.01  # of two chances, which may be in half precision

_DTYPES = {"tensor(float)": "float32", "tensor(double)": "float64", "tensor(bool)": "bool"}
_SIZED_TYPE = re.compile(r"tensor\((float16|u?int(?:8|16|32|64))\)")
_FRACTIONAL_OUTPUT = re.compile(r"float|double")  # in a tensor, or in ZipMap's list of dicts
# Protobuf's form of the entry {key: "location", value: FILE}, up to the length of FILE, in one byte or two.
_LOCATION = re.compile(rb"\x0a\x08location\x12([\x01-\x7f]|[\x80-\xff][\x01-\x7f])")


class OutputChoice(NamedTuple):
    """The study's keys `output`, `class` and `softmax`."""

    output: str | None = None
    label: str | None = None
    softmax: bool = False


def weight_files(model: bytes) -> list[str]:
    """The files beside a model that hold its weights, as PyTorch writes them. onnxruntime cannot list them."""
    names = set()
    for found in _LOCATION.finditer(model):
        # Protobuf writes a length in groups of seven bits, the lowest first.
        length = sum((byte & 0x7F) << (7 * position) for position, byte in enumerate(found[1]))
        names.add(model[found.end() : found.end() + length].decode(errors="replace"))
    return sorted(names)


@frozen
class _Tensor:
    """One of a model's inputs, which takes one or several of the call's."""

    name: str
    dtype: np.dtype[Any]
    row_shape: tuple[int, ...] | None  # None if the model does not say how many numbers it takes
    fixed_rows: int | None  # of a model that was exported for one size of batch
    has_rows: bool = True  # False if the whole tensor is one row

    @property
    def width(self) -> int | None:
        return None if self.row_shape is None else math.prod(self.row_shape)

    def filled(self, columns: Sequence[Array], rows: int) -> Array:
        """With these columns, and zeros below them up to `rows`."""
        table = np.zeros((rows, len(columns)), self.dtype)
        for position, column in enumerate(columns):
            table[: len(column), position] = column if self.dtype.kind == "f" else whole_numbers(column, self.name)
        if self.row_shape is None:
            return table
        return table.reshape((rows, *self.row_shape) if self.has_rows else self.row_shape)


def _tensor(declared: Any) -> _Tensor:
    sized = _SIZED_TYPE.fullmatch(declared.type)
    if sized is None and declared.type not in _DTYPES:
        raise StudyError(f"the model's input {declared.name} is a {declared.type}, and only numbers can be given.")
    dtype = np.dtype(sized[1] if sized else _DTYPES[declared.type])
    sizes = [size if isinstance(size, int) and size > 0 else None for size in declared.shape]
    if not sizes:
        return _Tensor(declared.name, dtype, row_shape=None, fixed_rows=None)
    rows, *others = sizes
    if rows is not None and not others:  # a shape such as [3] is one row of three numbers
        return _Tensor(declared.name, dtype, row_shape=(rows,), fixed_rows=1, has_rows=False)
    known = tuple(size for size in others if size is not None)
    if len(known) == len(others):
        return _Tensor(declared.name, dtype, row_shape=known, fixed_rows=rows)
    if len(others) > 1:
        raise StudyError(f"the model's input {declared.name} is a list of any length, and only numbers can be given.")
    return _Tensor(declared.name, dtype, row_shape=None, fixed_rows=rows)


class Model:
    """One number from each row of a model's output. A call's inputs fill those of the model in order."""

    def __init__(self, model: bytes, weights: dict[str, bytes], choice: OutputChoice) -> None:
        self._made_from = (model, weights, choice)
        self._choice = choice
        self._session = _session(model, weights)
        self._tensors = [_tensor(declared) for declared in self._session.get_inputs()]
        self._output = _output_name(self._session.get_outputs(), choice.output)
        self._fixed_rows = next((tensor.fixed_rows for tensor in self._tensors if tensor.fixed_rows), None)
        self.can_refuse = any(tensor.dtype.kind != "f" for tensor in self._tensors)

        widths = [tensor.width for tensor in self._tensors if tensor.width is not None]
        if len(widths) == len(self._tensors):
            try:
                self._try_out(sum(widths))
            except FunctionError as error:
                raise StudyError(f"the model {error}") from None
        elif len(self._tensors) > 1:
            raise StudyError("the model does not say how many numbers each of its inputs takes; export it with shapes.")

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, self._made_from

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        widths = [tensor.width or len(texts) for tensor in self._tensors]
        if all(width == 1 for width in widths):
            check_against([Input(tensor.name) for tensor in self._tensors], texts)
        elif len(texts) != sum(widths):
            parts = ", ".join(f"{width} for {tensor.name}" for tensor, width in zip(self._tensors, widths))
            detail = f" ({parts})" if len(widths) > 1 else ""
            raise FunctionError(f"takes {count_of_inputs(sum(widths))}{detail}, not {len(texts)}.")
        check_against([Input(f"input {number + 1}") for number in range(len(texts))], texts)
        if any(tensor.width is None for tensor in self._tensors):
            self._try_out(len(texts))

    def _try_out(self, inputs: int) -> None:
        """Shows, before any event is read, whether the model runs and gives one number."""
        self(*np.zeros((inputs, 2)))

    def __call__(self, *inputs: Array) -> Array:
        result = np.empty(len(inputs[0]))
        step = self._fixed_rows or _ROWS_AT_ONCE
        for start in range(0, len(result), step):
            result[start : start + step] = self._run([column[start : start + step] for column in inputs])
        return result

    def _run(self, columns: list[Array]) -> Array:
        wanted = len(columns[0])
        rows = self._fixed_rows or wanted
        feed = {}
        for tensor in self._tensors:
            width = tensor.width or len(columns)
            feed[tensor.name] = tensor.filled(columns[:width], rows)
            columns = columns[width:]
        try:
            (output,) = self._session.run([self._output], feed)
        except Exception as error:  # onnxruntime's errors have no common class
            if is_lack_of_memory(error):
                raise
            raise FunctionError(f"cannot be run: {first_line(error)}.") from None
        labels, table = _labelled_table(output, rows)
        return _chosen_column(labels, table, self._choice)[:wanted]


def _session(model: bytes, weights: dict[str, bytes]) -> Any:
    onnxruntime = library("onnxruntime", extra="onnx")
    options = onnxruntime.SessionOptions()
    # The workers are the parallelism. A session without threads of its own also survives a fork.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    options.log_severity_level = _ONLY_FATAL_MESSAGES
    if weights:
        sizes = [len(content) for content in weights.values()]
        options.add_external_initializers_from_files_in_memory(list(weights), list(weights.values()), sizes)
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        if is_lack_of_memory(error):
            raise
        raise StudyError(f"onnxruntime cannot load this as a model: {first_line(error)}.") from None


def _output_name(outputs: Sequence[Any], wanted: str | None) -> str:
    """A classifier gives its label and its chances, of which the chances are meant."""
    names = [output.name for output in outputs]
    if wanted is not None:
        if wanted not in names:
            raise StudyError(f"the model has no output {wanted}.{suggest(wanted, names)}")
        return wanted
    fractional = [output.name for output in outputs if _FRACTIONAL_OUTPUT.search(output.type)]
    chances = [name for name in fractional if "prob" in name.lower()]
    candidates = chances or fractional or names
    if len(candidates) > 1:
        raise StudyError(f"the model has the outputs {', '.join(names)}. Name one, as `output: {candidates[0]}`.")
    return candidates[0]


def _labelled_table(output: Any, rows: int) -> tuple[list[str], Array]:
    """An output with a column for each class, and the columns' labels."""
    if isinstance(output, list) and output and isinstance(output[0], dict):  # from ZipMap
        labels = list(output[0])
        columns = [np.fromiter((row[label] for row in output), float, len(output)) for label in labels]
        return list(map(str, labels)), np.column_stack(columns)
    if not isinstance(output, np.ndarray) or output.dtype.kind not in "biuf" or not output.size or output.size % rows:
        raise FunctionError("does not give numbers for each row of its inputs.")
    table = output.reshape(rows, -1)
    return [str(number) for number in range(table.shape[1])], table


def _chosen_column(labels: list[str], table: Array, choice: OutputChoice) -> Array:
    if choice.softmax:
        if len(labels) == 1:
            raise FunctionError("gives one number, and softmax needs several. Write 1 / (1 + exp(-x)) for its chance.")
        exponentials = np.exp(table - table.max(axis=1, keepdims=True), dtype=float)
        table = exponentials / exponentials.sum(axis=1, keepdims=True)
    if choice.label is not None:
        if choice.label not in labels:
            raise FunctionError(f"has no class {choice.label}.{suggest(choice.label, labels)}")
        return table[:, labels.index(choice.label)]
    if len(labels) == 1:
        return table[:, 0]
    if len(labels) > 2:
        raise FunctionError(f"gives {len(labels)} numbers for each row. Choose one, as `class: {labels[1]}`.")
    # Of two logits, one alone says nothing. Of an SVM's two scores, the second may well be that of class 0.
    if (np.abs(table[:, 0] + table[:, 1] - 1) > _SUM_TOLERANCE).any():
        raise FunctionError(
            "gives two numbers that are not chances. If they are logits, add `softmax: true`. "
            f"To take one as it is, add `class: {labels[0]}` or `class: {labels[1]}`."
        )
    signal_column = labels.index("1") if "1" in labels else 1
    return table[:, signal_column]
