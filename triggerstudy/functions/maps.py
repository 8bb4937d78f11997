"""ROOT histograms as functions of their axes."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from triggerstudy.base.columns import Array
from triggerstudy.base.errors import StudyError, Text, suggest
from triggerstudy.base.frozen import frozen
from triggerstudy.config.loading import resolve
from triggerstudy.files.access import open_file
from triggerstudy.files.retries import attempted
from triggerstudy.files.sources import Source, is_url, split_tree
from triggerstudy.files.stamps import stamp_of
from triggerstudy.functions.function import Input, check_against

_HISTOGRAM_CLASS = re.compile(r"TH[123][CSIFD]|TProfile([23]D)?")


@frozen(eq=False)
class Map:
    """The content of the bin that holds a point. Outside the axes, that of the nearest bin."""

    edges: tuple[Array, ...]  # of each axis
    contents: Array
    can_refuse = False

    def check_inputs(self, texts: Sequence[str | None]) -> None:
        check_against([Input(name) for name in "xyz"[: len(self.edges)]], texts)

    def __call__(self, *inputs: Array) -> Array:
        # Without the outer edges, what lies beyond them falls into the first and the last bin.
        bins = [np.searchsorted(edges[1:-1], values, side="right") for edges, values in zip(self.edges, inputs)]
        return self.contents[tuple(bins)]


def read_map(written: Text) -> Map:
    """From `maps.root:folder/name`, or from a file that holds only one histogram."""
    file, name = split_tree(written)
    location = file if is_url(file) else str(resolve(Text(file, written.place)))
    source = Source(location)

    def read() -> Map:
        if not source.remote:
            stamp_of(location)  # says plainly if it is no ROOT file
        histogram = _histogram(open_file(location), name, file)
        edges = tuple(np.asarray(axis.edges(), float) for axis in histogram.axes)
        return Map(edges, np.asarray(histogram.values(), float))

    return attempted(source, read)


def _histogram(directory: Any, name: str | None, file: str) -> Any:
    classes = directory.classnames(cycle=False)
    histograms = [key for key, class_name in classes.items() if _HISTOGRAM_CLASS.fullmatch(class_name)]
    if name is None:
        if not histograms:
            raise StudyError(f"{file} holds no TH1, TH2 or TH3.")
        if len(histograms) > 1:
            raise StudyError(f"name one of this file's histograms, as {file}:{histograms[0]}.")
        return directory[histograms[0]]
    without_cycle = name.strip("/").partition(";")[0]
    if without_cycle not in classes:
        raise StudyError(f"{file} has no histogram {name}.{suggest(name, histograms)}")
    if without_cycle not in histograms:
        raise StudyError(f"{name} is a {classes[without_cycle]}, and not a TH1, TH2 or TH3.")
    return directory[name]
