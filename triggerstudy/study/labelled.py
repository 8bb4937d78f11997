"""Refuses an entry of `labels` for a name that the study lacks, and a key that its kind of name has no use for."""

import re
from collections.abc import Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from itertools import chain
from typing import Any, NamedTuple

from triggerstudy.base.errors import Faults, Text, error_at, suggest
from triggerstudy.config.labels import LabelSpec
from triggerstudy.display.labels import variable_pattern
from triggerstudy.stats.metrics import FIGURES, YIELD_FIGURES


class Kind(NamedTuple):
    """A kind of name, and the keys of `LabelSpec` that plots use for it."""

    word: str
    keys: tuple[str, ...]


_OF_SERIES = ("label", "colour")
_OF_AXIS = ("label", "unit", "range", "log")
_OF_BOTH = (*_OF_AXIS, "colour", "text")

SAMPLE = Kind("sample", (*_OF_SERIES, "unit"))
ROLE = Kind("role", _OF_SERIES)
CUT = Kind("cut", _OF_BOTH)
SCAN = Kind("scan", _OF_BOTH)
PATH = Kind("path", _OF_BOTH)
TURN_ON = Kind("turn-on", _OF_BOTH)
HISTOGRAM = Kind("histogram", (*_OF_AXIS, "text"))
MENU = Kind("menu", _OF_SERIES)
GROUP = Kind("group", _OF_SERIES)
REGION = Kind("region", _OF_SERIES)
CATEGORY = Kind("category", ("label",))
VARIATION = Kind("variation", _OF_SERIES)
PARAMETER = Kind("parameter", (*_OF_AXIS, "colour"))
POINT_NUMBER = Kind("number of a point", _OF_AXIS)
VARIABLE = Kind("variable that is drawn for several samples or selections", _OF_AXIS)
_VARIABLE_WITH_LINE = Kind("variable", (*_OF_AXIS, "colour"))
_FIGURE = Kind("figure", ("label", "range", "log"))  # a unit would not convert its numbers
_FIGURE_WITH_LINE = Kind("figure", (*_FIGURE.keys, "colour"))

_FIGURES = {
    _FIGURE: (*FIGURES, *YIELD_FIGURES, "data_efficiency", "yield", "fraction", "threshold"),
    _FIGURE_WITH_LINE: ("efficiency", "background_efficiency", "purity", "f1"),
}


class Labelled(NamedTuple):
    """All that a study can label.

    Attributes:
        names: Those of each kind.
        expressions: Those whose variables an axis can show.
        expressions_with_line: Those of them that have one curve, profile or histogram, which can take a colour.
        path_patterns: Those that stand for paths, whose names only the files can tell.
    """

    names: Mapping[Kind, Collection[str]]
    expressions: Collection[str]
    expressions_with_line: Collection[str]
    path_patterns: Collection[str]

    def kinds_of(self, name: str) -> list[Kind]:
        kinds = [kind for kind, names in {**self.names, **_FIGURES}.items() if name in names]
        if any(fnmatchcase(name, pattern) for pattern in self.path_patterns):
            kinds.append(PATH)
        variable = variable_pattern(name)
        for kind, expressions in ((_VARIABLE_WITH_LINE, self.expressions_with_line), (VARIABLE, self.expressions)):
            if name.strip() and any(variable.search(expression) for expression in expressions):
                kinds.append(kind)
        return kinds

    def usable_keys(self, name: str) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(kind.keys for kind in self.kinds_of(name))))

    def samples_without_axis(self) -> list[str]:
        """Those that share no name with a cut, a variable or the like, whose axis would take the name's unit."""
        named = self._replace(path_patterns=())  # a stored bit has no axis
        return [str(name) for name in self.names[SAMPLE] if "range" not in named.usable_keys(name)]

    def choices(self) -> Iterable[str]:
        """What a misspelt name may have meant."""
        for names in (*self.names.values(), *_FIGURES.values()):
            yield from names
        for expression in self.expressions:
            yield from re.findall(r"[^\W\d][\w.]*(?![\w.(\[])", expression)


def check_labels(labels: Mapping[Text, LabelSpec], labelled: Labelled) -> None:
    faults = Faults()
    for name, spec in labels.items():
        kinds = labelled.kinds_of(name)
        if not kinds:
            message = f"no sample, cut, path, variable or other part of the study is named {name}."
            faults.add(error_at(name, message + suggest(name, labelled.choices())))
            continue
        usable = labelled.usable_keys(name)
        for key in sorted(spec.model_fields_set - set(usable)):
            message = f"{name} is a {kinds[0].word}, and no plot has a use for its {key}."
            faults.add(error_at(name, f"{message} It can have: {', '.join(usable)}."))
    faults.raise_any()


def removals(labels: Mapping[Text, LabelSpec], labelled: Labelled) -> dict[str, Any]:
    """The changes to `labels` that take out what `check_labels` would refuse."""
    changes: dict[str, Any] = {}
    for name, spec in labels.items():
        unusable = spec.model_fields_set - set(labelled.usable_keys(name))
        if unusable == spec.model_fields_set:
            changes[name] = None
        elif unusable:
            changes[name] = dict.fromkeys(unusable)
    return changes
