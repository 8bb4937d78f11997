"""A pandas DataFrame as an awkward array of events. pandas itself is never imported."""

from typing import Any

import numpy as np

from triggerstudy.base.errors import Place, StudyError
from triggerstudy.base.schema import UNUSABLE_TYPE


def is_data_frame(value: Any) -> bool:
    return hasattr(type(value), "iloc") and hasattr(type(value), "columns")


def events_of_frame(frame: Any, place: Place) -> Any:
    """A row is an event. Each column is a branch, and so is each level of the index that has a name."""
    import awkward as ak

    columns = {}
    for label, column in frame.items():
        name = _branch_name(label)
        if name in columns:
            raise StudyError(f"this DataFrame has two columns called {name}.", place)
        columns[name] = _array_of(column)
    for level, name in enumerate(frame.index.names):
        if name is not None and str(name) not in columns:
            columns[str(name)] = _array_of(frame.index.get_level_values(level).to_series())
    return ak.Array(columns)


def _branch_name(label: Any) -> str:
    """The levels of a column's label, such as ("Jet", "pt"), are joined with dots."""
    levels = label if isinstance(label, tuple) else (label,)
    return ".".join(str(level) for level in levels if level != "")


def _array_of(column: Any) -> Any:
    """Numbers in numpy's own types are not copied."""
    import awkward as ak

    missing = column.isna().to_numpy()
    if column.dtype.name == "category":
        categories = _array_of(column.cat.categories.to_series())
        return _spread(categories, column.cat.codes.to_numpy(np.int64))
    if column.dtype.kind in "biuf":
        if isinstance(column.dtype, np.dtype):
            return ak.Array(column.to_numpy())
        present = ak.Array(column[~missing].to_numpy())  # of a nullable type
    else:
        present = _objects(column[~missing])
    if not missing.any():
        return present
    place_among_present = np.cumsum(~missing) - 1
    return _spread(present, np.where(missing, -1, place_among_present))


def _spread(values: Any, index: Any) -> Any:
    """The values at these places, and a missing one for -1."""
    import awkward as ak

    missing = index < 0
    return values[ak.mask(index, ~missing) if missing.any() else index]


def _objects(column: Any) -> Any:
    """Texts, lists and dicts. Any other column is kept only so that an error can name its type."""
    import awkward as ak

    objects = column.tolist()
    if objects and all(isinstance(item, np.ndarray) and item.ndim == 1 and item.dtype != object for item in objects):
        # Unlike from_iter, this keeps float32, on which a comparison with a threshold depends.
        return ak.unflatten(np.concatenate(objects), [len(item) for item in objects])
    if not objects and column.dtype != object:
        return ak.Array([""])[:0]  # no values, of the type of text
    try:
        return ak.from_iter(objects)
    except (TypeError, ValueError, OverflowError):
        return ak.with_parameter(np.zeros(len(column), bool), UNUSABLE_TYPE, type(objects[0]).__name__)
