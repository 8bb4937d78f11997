"""Python functions of numpy arrays, which come through the API and never from a study file."""

import inspect
import io
import pickle
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import CodeType
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import Place, StudyError, Text, error_at, is_lack_of_memory
from triggerstudy.config.functions import check_function_name
from triggerstudy.expressions.calls import FunctionError
from triggerstudy.functions.function import count_of_inputs, first_line

PythonCallable = Callable[..., Any]


class PythonFunction:
    """It is pickled only for the workers of an executor, so on this machine it may hold anything."""

    can_refuse = True

    def __init__(self, function: PythonCallable) -> None:
        self.function = function

    @property
    def name(self) -> str:
        """As Python knows it."""
        return getattr(self.function, "__name__", type(self.function).__name__)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle  # unlike pickle, it takes lambdas and what a notebook defines

        try:
            with _with_own_code(self.function):
                return _unpickled, (cloudpickle.dumps(self.function), self.name)
        except (pickle.PicklingError, TypeError, AttributeError, ValueError) as error:
            message = f"the Python function {self.name} cannot be sent to another process: {first_line(error)}."
            raise StudyError(f"{message} Make that object inside the function, or run without an executor.") from None

    def code_and_values(self) -> bytes:
        """Its code and all that it refers to, as far as that can be pickled, wherever in a file or notebook it lies."""
        import cloudpickle

        class WithoutPositions(cloudpickle.Pickler):  # type: ignore[misc]
            def reducer_override(self, value: Any) -> Any:
                if isinstance(value, CodeType):
                    return tuple, ((value.co_code, value.co_consts, value.co_names),)
                return super().reducer_override(value)

        content = io.BytesIO()
        pickler = WithoutPositions(content)
        pickler.dump(getattr(self.function, "__code__", None))
        try:
            with _with_own_code(self.function):
                pickler.dump(self.function)
        except (pickle.PicklingError, TypeError, AttributeError, ValueError):
            pass  # the code alone, which was written above, then has to do
        return content.getvalue()

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        if isinstance(
            self.function, np.ufunc
        ):  # it would take one input too many for the array to write its result into
            if len(texts) != self.function.nin:
                raise FunctionError(f"takes {count_of_inputs(self.function.nin)}, not {len(texts)}.")
            return
        try:
            signature = inspect.signature(self.function)
        except (TypeError, ValueError):  # compiled functions may have none
            return
        try:
            signature.bind(*texts)
        except TypeError:
            names = ", ".join(signature.parameters)
            raise FunctionError(f"takes ({names}), and is given {count_of_inputs(len(texts))}.") from None

    @cached_property
    def _thread_pools(self) -> Any:
        return ThreadpoolController().select(user_api="openmp")

    def __call__(self, *inputs: Array | str) -> Array:
        try:
            # OpenMP, which scikit-learn and XGBoost use, hangs in a forked process if it wants more threads than one.
            with self._thread_pools.limit(limits=1):
                result = self.function(*map(_widened, inputs))
        except Exception as error:
            if is_lack_of_memory(error):
                raise
            raise FunctionError(f"raised {type(error).__name__}{_position(error)}: {first_line(error)}.") from None
        rows = max((len(value) for value in inputs if not isinstance(value, str)), default=None)
        return _one_for_each_row(result, rows)


def python_functions(given: Mapping[str, PythonCallable] | None) -> dict[str, PythonFunction]:
    """What a user gave as `functions=`, checked."""
    if not isinstance(given, Mapping | None):
        raise StudyError('functions takes a dict, as functions={"score": my_function}.')
    functions = {}
    for key, function in (given or {}).items():
        name = Text(str(key), Place(f"functions.{key}"))
        check_function_name(name)
        if not callable(function):
            raise error_at(name, f"expected a Python function, found a {type(function).__name__}.")
        functions[str(name)] = PythonFunction(function)
    return functions


def apart_from_python(
    changes: Mapping[str, Any], functions: Mapping[str, PythonFunction]
) -> tuple[Mapping[str, Any], dict[str, PythonFunction]]:
    """For `replace`: the changes to a study's keys alone, and its Python functions as the other changes leave them."""
    entries = changes.get("functions", {})
    if not isinstance(entries, Mapping):  # None removes them all, and anything else is refused with the keys
        return changes, {}
    kept = {name: function for name, function in functions.items() if name not in entries}
    added = python_functions({name: entry for name, entry in entries.items() if callable(entry)})
    removed = [name for name, entry in entries.items() if entry is None and name in functions]
    of_files = {name: entry for name, entry in entries.items() if name not in added and name not in removed}
    other_changes = {key: change for key, change in changes.items() if key != "functions"}
    if of_files:
        other_changes["functions"] = of_files
    return other_changes, kept | added


def _widened(value: Array | str) -> Array | str:
    """Small integers as int64, since numpy would wrap `a - b` at the type in which the branches happen to be stored."""
    if isinstance(value, str) or value.dtype.kind not in "iu" or value.itemsize == 8:
        return value
    return value.astype(np.int64)


def _position(error: Exception) -> str:
    """The line of the user's function at which the error arose, if it is written in Python."""
    frames = traceback.extract_tb(error.__traceback__)[1:]  # the first is our own call
    return f" at line {frames[0].lineno} of {Path(frames[0].filename).name}" if frames else ""


def _one_for_each_row(result: Any, rows: int | None) -> Array:
    """`rows` is None for a call with text alone."""
    try:
        values = np.ma.asarray(result)
    except (TypeError, ValueError):
        values = np.ma.asarray(None)  # not numbers, and so refused below
    if values.dtype.kind not in "biuf":
        raise FunctionError(
            f"must return an array of numbers, and returned this {type(result).__name__}: {result!r:.60}."
        )
    shapes = [(), (1,)] if rows is None else [(rows,), (rows, 1)]
    if values.shape not in shapes:
        message = f"must return one number for each of the {rows or 1} rows that it is given"
        raise FunctionError(f"{message}, and returned the shape {values.shape}.")
    return np.ma.filled(values.astype(float), np.nan).reshape(-1)


@contextmanager
def _with_own_code(function: PythonCallable) -> Iterator[None]:
    """Has a function of the user's own module pickled with its code, since a worker may lack it or hold an older."""
    import cloudpickle

    module = inspect.getmodule(function)
    file = getattr(module, "__file__", None) or ""
    is_installed = not file or "site-packages" in file or file.startswith(f"{sys.base_prefix}/lib")
    if module is None or is_installed or module.__name__ in cloudpickle.list_registry_pickle_by_value():
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)


def _unpickled(content: bytes, name: str) -> PythonFunction:
    try:
        return PythonFunction(pickle.loads(content))
    except (ImportError, AttributeError) as error:
        raise StudyError(f"a worker cannot load the Python function {name}: {first_line(error)}.") from None
