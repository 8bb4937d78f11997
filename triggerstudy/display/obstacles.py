"""The outlines of all that is drawn on some axes, which a legend must not cover.

A guide is a vertical line or a shaded range that spans the axes' height. A line can end below a legend.
"""

from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakSet

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D
    from matplotlib.path import Path
    from matplotlib.transforms import Bbox

_FAR = 1e3  # in lengths of the axes; what lies at infinity is brought here
_SHORTENED: "WeakSet[Line2D]" = WeakSet()  # guides that end below a legend, and are still guides for the next one


class _Outline(NamedTuple):
    path: "Path"  # in fractions of the axes
    is_filled: bool
    is_guide: bool


class Obstacles:
    """What is drawn on the axes, in their present range."""

    def __init__(self, ax: "Axes") -> None:
        from matplotlib.path import Path

        ax.get_xlim()  # which settles limits that are still to be chosen
        self._ax = ax
        self._outlines: list[_Outline] = []
        for line in ax.lines:
            if line.get_linestyle() == "None":
                self._add_points(line.get_xydata(), line.get_transform())
            else:
                self._add(line.get_path(), line.get_transform(), is_filled=False, is_guide=_is_guide(ax, line))
        for patch in ax.patches:
            if not _ignores_y_axis(ax, patch.get_data_transform()):  # pale shading may lie behind a legend
                self._add(patch.get_path(), patch.get_transform(), patch.get_fill())
        for collection in ax.collections:
            self._add_collection(collection)
        for artist in (*ax.texts, *ax.images):
            self._add(Path.unit_rectangle(), _onto(artist.get_window_extent()), is_filled=True)

    def touch(self, box: "Bbox", with_guides: bool) -> bool:
        """Whether anything lies within the box, which is in fractions of the axes."""
        for outline in self._outlines:
            if (with_guides or not outline.is_guide) and outline.path.intersects_bbox(box, outline.is_filled):
                return True
        return False

    def _add_collection(self, collection: Any) -> None:
        from matplotlib.collections import LineCollection, PathCollection, QuadMesh
        from matplotlib.path import Path

        transform = collection.get_transform()
        if isinstance(collection, QuadMesh):
            self._add(Path.unit_rectangle(), self._ax.transAxes, is_filled=True)
        elif isinstance(collection, PathCollection):
            self._add_points(collection.get_offsets(), collection.get_offset_transform())
        elif not _ignores_y_axis(self._ax, transform):
            for path in collection.get_paths():
                self._add(path, transform, is_filled=not isinstance(collection, LineCollection))

    def _add_points(self, points: Any, transform: Any) -> None:
        from matplotlib.path import Path

        for point in np.asarray(points):
            self._add(Path([point, point]), transform, is_filled=False)

    def _add(self, path: "Path", transform: Any, is_filled: bool, is_guide: bool = False) -> None:
        from matplotlib.path import Path

        vertices = np.asarray(path.vertices, float)
        vertices = vertices[~np.isnan(vertices).any(axis=1)]
        if not len(vertices):
            return
        pixels = transform.transform(np.nan_to_num(vertices, posinf=1e300, neginf=-1e300))
        box = self._ax.bbox
        fractions = np.nan_to_num((pixels - box.p0) / box.size, nan=-_FAR)
        self._outlines.append(_Outline(Path(np.clip(fractions, -_FAR, _FAR)), is_filled, is_guide))


def _onto(box: "Bbox") -> Any:
    from matplotlib.transforms import BboxTransformTo

    return BboxTransformTo(box)


def _ignores_y_axis(ax: "Axes", transform: Any) -> bool:
    """Whether it takes heights as fractions of the axes, as those of `axvline` and `axvspan` do."""
    return transform is ax.get_xaxis_transform()


def _is_guide(ax: "Axes", line: "Line2D") -> bool:
    """A user's own short line, or a rug of ticks, is not one."""
    if not _ignores_y_axis(ax, line.get_transform()):
        return False
    return line in _SHORTENED or np.array_equal(line.get_ydata(), [0, 1])


def shorten_guides(ax: "Axes", legend: "Bbox") -> None:
    """If any line would run into a legend at the top, all end below it. Shading stays whole, or it would seem a bin."""
    lines = [line for line in ax.lines if _is_guide(ax, line)]
    for line in lines:
        line.set_ydata([0, 1])
    covered = legend.transformed(ax.transAxes)
    if any(line.get_window_extent().overlaps(covered) for line in lines):
        for line in lines:
            line.set_ydata([0, legend.y0])
            _SHORTENED.add(line)
