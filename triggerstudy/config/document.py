"""YAML text, or a dict, to plain containers whose strings know their place.

Scalars stay text, so that a cut named `on` or a title `2024` is never taken for something else: the schema decides
what each one means.
"""

import numbers
import os
from collections.abc import Mapping
from decimal import Decimal
from pathlib import Path
from typing import Any, get_args

from triggerstudy.base import limits
from triggerstudy.base.errors import Place, StudyError, Text
from triggerstudy.config.data_frames import events_of_frame, is_data_frame
from triggerstudy.config.samples import Role
from triggerstudy.config.yaml_reader import TOO_DEEP, YamlReader

ARRAY_NEEDS_ROLE = 'give the array its role, as {"role": "signal", "events": array}.'


def read_text(path: Path, most_bytes: int, named_at: Place | None = None) -> str:
    """The text of a small input file."""
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
        if len(content) > most_bytes:
            raise StudyError(f"{path} is larger than the limit of {most_bytes:,} bytes.", named_at)
        return content.decode("utf-8-sig")
    except OSError as error:
        raise StudyError(f"cannot read {path}: {error.strerror}.", named_at) from None
    except UnicodeDecodeError as error:
        place = Place(file=str(path), line=error.object.count(b"\n", 0, error.start) + 1)
        raise StudyError("this is not UTF-8 text; save the file as UTF-8.", place) from None
    except ValueError:
        raise StudyError(f"{str(path)!r} is not a file name.", named_at) from None


def parse(text: str, path: Path) -> Any:
    """The one document in a YAML text, which was read from `path`."""
    return YamlReader(text, path).document()


def from_python(content: Any) -> Any:
    """A dict as if it had been read from YAML. Samples' arrays of events pass through."""
    return _converted(content, keys=(), depth=0)


def _converted(value: Any, keys: tuple[str, ...], depth: int) -> Any:
    """`keys` lead from the top of the study to this value."""
    if value is None or isinstance(value, Text):
        return value
    place = Place(".".join(keys))
    if depth > limits.STUDY_NESTING:
        raise StudyError(TOO_DEEP, place)
    match keys:
        case ("samples", _, "events"):
            return _events(value, place)
        case ("samples", _, "files") if _holds_events(value):  # which may stand for files
            return _events(value, place)
        case ("samples", name) if _holds_events(value):  # in place of a sample's keys
            if name not in get_args(Role):
                raise StudyError(ARRAY_NEEDS_ROLE, place)
            value = {"role": name, "events": value}
    if isinstance(value, Mapping):
        return _converted_mapping(value, keys, depth)
    if hasattr(value, "tolist") and not callable(value):  # an array or a number of numpy's, awkward's or pandas's
        return _converted(value.tolist(), keys, depth + 1)
    if isinstance(value, list | tuple | range):
        if len(value[: limits.STUDY_VALUES + 1]) > limits.STUDY_VALUES:  # a huge range has no len()
            raise StudyError(f"this list passes the limit of {limits.STUDY_VALUES:,} values.", place)
        return [_converted(item, keys, depth + 1) for item in value]
    return _scalar(value, place)


def _converted_mapping(mapping: Mapping[Any, Any], keys: tuple[str, ...], depth: int) -> dict[Text, Any]:
    converted = {}
    for key, value in mapping.items():
        if not isinstance(key, str | numbers.Real):
            raise StudyError(f"a key must be text, not a Python {type(key).__name__}.", Place(".".join(keys)))
        own_keys = (*keys, str(key))
        name = key if isinstance(key, Text) else Text(str(key), Place(".".join(own_keys)))
        if name in converted:
            raise StudyError("this key is given twice, as a number and as text.", name.place)
        converted[name] = _converted(value, own_keys, depth + 1)
    return converted


def _scalar(value: Any, place: Place) -> Text:
    if isinstance(value, bool):
        return Text("true" if value else "false", place)
    if isinstance(value, os.PathLike):
        return Text(os.fsdecode(value), place)
    if isinstance(value, str | numbers.Real | Decimal):
        return Text(str(value), place)
    message = f"expected text, a number, a list or a dict, not a Python {type(value).__name__}."
    if callable(value):
        message += ' Write what it computes as an expression, such as "count(Jet.pt > 30)".'
    raise StudyError(message, place)


def _holds_events(value: Any) -> bool:
    """Whether it is a DataFrame or an awkward array."""
    return is_data_frame(value) or hasattr(value, "layout")


def _events(value: Any, place: Place) -> Any:
    """A DataFrame or a dict of columns becomes an awkward array. Anything else is checked when it is read."""
    if is_data_frame(value):
        return events_of_frame(value, place)
    if not isinstance(value, Mapping):
        return value
    # A tree that uproot has opened is a mapping too, whose branches awkward would take for empty columns.
    if any(isinstance(column, Mapping) and not isinstance(column, dict) for column in value.values()):
        message = f"this {type(value).__name__} does not hold arrays. Name the file under `files`, or give"
        raise StudyError(f"{message} the tree's .arrays().", place)
    import awkward

    try:
        return awkward.Array(dict(value))
    except (TypeError, ValueError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise StudyError(f"these columns do not make an array of events: {reason}", place) from None
