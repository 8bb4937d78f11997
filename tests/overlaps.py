"""Finds what covers something else in a figure, or sticks out of it, by the boxes of its artists."""

from itertools import combinations

import numpy as np
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

TOUCH = 1.5  # pixels by which two boxes may overlap, since a text's box is larger than its ink


def overlaps_in(figure):
    """A sentence for each fault."""
    figure.draw_without_rendering()
    outlines = []
    faults = []
    for ax in figure.axes:
        for text in _texts_of(ax):
            outlines.append((repr(text.get_text()), _outline_of(text)))
        legend = ax.get_legend()
        if legend:
            box = legend.get_window_extent().padded(-TOUCH)
            outlines.append(("the legend", Path(box.corners()[[0, 1, 3, 2, 0]])))
            faults += [f"the legend covers {what}" for what in _drawn_within(ax, box)]
    for name, outline in outlines:
        if not Path(figure.bbox.padded(1).corners()[[0, 1, 3, 2, 0]]).contains_points(outline.vertices).all():
            faults.append(f"{name} is cut off")
    for (name, outline), (other_name, other) in combinations(outlines, 2):
        if outline.intersects_path(other):
            faults.append(f"{name} overlaps {other_name}")
    return faults


def _texts_of(ax):
    texts = [*ax.texts, ax.xaxis.label, ax.yaxis.label]
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        for minor in (False, True):
            ticks = axis.get_minor_ticks() if minor else axis.get_major_ticks()
            for tick, place in zip(ticks, axis.get_ticklocs(minor=minor)):
                if low <= place <= high:
                    texts += [tick.label1, tick.label2]
    return [text for text in texts if text.get_visible() and text.get_text().strip()]


def _outline_of(text):
    """A slanted text has a slanted outline."""
    box = text.get_window_extent()
    angle = text.get_rotation()
    text.set_rotation(0)
    width, height = text.get_window_extent().size - 2 * TOUCH
    text.set_rotation(angle)
    corners = np.array([[-1, -1], [-1, 1], [1, 1], [1, -1], [-1, -1]]) * (width / 2, height / 2)
    return Path(Affine2D().rotate_deg(angle).translate(*box.get_points().mean(axis=0)).transform(corners))


def _drawn_within(ax, box):
    if not box.overlaps(ax.bbox):
        return []
    found = []
    for line in ax.lines:
        points = line.get_transform().transform(line.get_xydata())
        points = points[np.isfinite(points).all(axis=1)]
        if line.get_linestyle() == "None":
            is_covered = box.count_contains(points) > 0
        else:
            is_covered = len(points) > 1 and Path(points).intersects_bbox(box, filled=False)
        if is_covered:
            found.append("a line or a point")
    for bars in ax.containers:
        for collection in getattr(bars, "lines", [[]])[-1]:
            paths = [collection.get_transform().transform_path(path) for path in collection.get_paths()]
            known = [path for path in paths if len(path) and np.isfinite(path.vertices).all()]
            if any(path.intersects_bbox(box, filled=False) for path in known):
                found.append("an error bar")
        if any(bar.get_window_extent().overlaps(box) for bar in getattr(bars, "patches", [])):
            found.append("a bar")
    return found
