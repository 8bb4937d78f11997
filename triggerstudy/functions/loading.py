"""Reads a study's functions as they are now. Each run does so once, and uses that version throughout."""

import gzip
import uuid
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache, partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import xxhash

from triggerstudy.base import limits
from triggerstudy.base.errors import Faults, StudyError, Text, error_at, without_secrets
from triggerstudy.base.parcels import Parcel
from triggerstudy.config import sheets
from triggerstudy.config.functions import FunctionSpec
from triggerstudy.config.loading import resolve
from triggerstudy.functions.corrections import Correction
from triggerstudy.functions.function import Evaluator, StudyFunction
from triggerstudy.functions.maps import read_map
from triggerstudy.functions.models import Model, OutputChoice, weight_files
from triggerstudy.functions.python import PythonFunction
from triggerstudy.functions.tables import Table, read_table

_KEPT = 16  # of each kind, so that a notebook's next run need not parse an unchanged file again
_GZIP_START = b"\x1f\x8b"
_BLOCK_BYTES = 1 << 20
_DIGITS_SHOWN = 12


class _Loaded(NamedTuple):
    evaluator: Evaluator
    digest: str  # of what was read


def load_functions(
    specs: Mapping[Text, FunctionSpec], python: Mapping[str, PythonFunction]
) -> dict[str, StudyFunction]:
    """All of them by name, or one error with every fault."""
    functions = {}
    faults = Faults()
    for key, spec in specs.items():
        with faults.collect():
            functions[str(key)] = _from_file(str(key), spec)
    faults.raise_any()
    for name, function in python.items():
        functions[name] = _from_python(name, function)
    return functions


def _from_python(name: str, function: PythonFunction) -> StudyFunction:
    description = f"Python function {function.name} ({_digest(function.code_and_values())[:_DIGITS_SHOWN]})"
    # Nothing can tell all that it depends on, such as a file that it opens. So each run takes it for a new one.
    for_this_run = PythonFunction(function.function)
    return StudyFunction(name, description, Parcel(uuid.uuid4().hex, for_this_run))


def _from_file(name: str, spec: FunctionSpec) -> StudyFunction:
    if spec.onnx is not None:
        loaded = _model(spec.onnx, OutputChoice(spec.output, spec.label, spec.softmax))
    elif spec.correctionlib is not None:
        loaded = _correction(spec.correctionlib, spec.name)
    elif spec.histogram is not None:
        loaded = _map(spec.histogram)
    else:
        loaded = _table(spec)
    file_name = _without_folder(without_secrets(spec.file))  # so that a study which has moved is not listed as changed
    choices = [spec.name, spec.output, spec.label, "softmax" if spec.softmax else None, *spec.keys, spec.value]
    source = " ".join([file_name, *filter(None, choices)])
    description = f"{source} ({loaded.digest[:_DIGITS_SHOWN]})"
    return StudyFunction(name, description, Parcel(f"{loaded.digest} {file_name} {choices}", loaded.evaluator))


def _without_folder(written: str) -> str:
    """`maps.root:muons/iso` for `inputs/maps.root:muons/iso`. A slash after the suffix lies within the file."""
    suffix_start = written.rfind(".")
    name_start = written.rfind("/", 0, suffix_start) + 1
    return written[name_start:]


def _model(file: Text, choice: OutputChoice) -> _Loaded:
    path = resolve(file)
    with _blaming(file):
        model = _content(path)
        weights = {}
        for name in weight_files(model):
            if PurePosixPath(name).is_absolute() or ".." in PurePosixPath(name).parts:
                raise StudyError(f"the model takes its weights from {name}, which is outside its folder.")
            weights[name] = _content(path.parent / name)
        return _Loaded(_parsed_model(model, tuple(weights.items()), choice), _digest(model, *weights.values()))


@lru_cache(_KEPT)
def _parsed_model(model: bytes, weights: tuple[tuple[str, bytes], ...], choice: OutputChoice) -> Model:
    return Model(model, dict(weights), choice)


def _correction(file: Text, name: str | None) -> _Loaded:
    path = resolve(file)
    with _blaming(file):
        content = _content(path)
        try:
            if content.startswith(_GZIP_START):
                with gzip.open(path) as unpacked:
                    content = _within_limit(unpacked, path)
            text = content.decode("utf-8-sig")
        except (OSError, EOFError, zlib.error, UnicodeDecodeError):
            raise StudyError(f"{path} is neither JSON nor whole, gzipped JSON.") from None
        return _Loaded(_parsed_correction(text, name), _digest(content))


_parsed_correction = lru_cache(_KEPT)(Correction)


def _map(file: Text) -> _Loaded:
    with _blaming(file):
        histogram = read_map(file)
    return _Loaded(histogram, _digest(histogram.contents.tobytes(), *(edges.tobytes() for edges in histogram.edges)))


def _table(spec: FunctionSpec) -> _Loaded:
    with _blaming(spec.file):
        digest = _digest(_content(sheets.file_of(spec.file)))
    return _Loaded(_parsed_table(spec, digest), digest)


@lru_cache(_KEPT)
def _parsed_table(spec: FunctionSpec, digest: str) -> Table:
    """`digest` is only for the cache's key."""
    assert spec.value is not None
    return read_table(spec.file, spec.keys, spec.value)


@contextmanager
def _blaming(file: Text) -> Iterator[None]:
    """Puts the place at which a file is named before any error in reading it."""
    try:
        yield
    except StudyError as error:
        raise error_at(file, str(error)) from None


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return _within_limit(file, path)
    except OSError as error:
        raise StudyError(f"cannot read {path}: {error.strerror}.") from None
    except ValueError:
        raise StudyError(f"{str(path)!r} is not a file name.") from None


def _within_limit(file: BufferedIOBase, path: Path) -> bytes:
    """In blocks, since one `read` would reserve memory for the whole limit."""
    content = bytearray()
    for block in iter(partial(file.read, _BLOCK_BYTES), b""):
        content += block
        if len(content) > limits.FUNCTION_BYTES:
            raise StudyError(f"{path} holds more than the limit of {limits.FUNCTION_BYTES:,} bytes.")
    return bytes(content)


def _digest(*contents: bytes) -> str:
    digest = xxhash.xxh3_128()
    for content in contents:
        digest.update(content)
    return digest.hexdigest()
