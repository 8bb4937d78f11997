"""Draws many plots into files."""

import gc
import warnings
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from triggerstudy.base.workers import can_fork, cores, local_pool
from triggerstudy.display.canvas import HEIGHT, WIDTH, NothingToDraw
from triggerstudy.display.drawing import Request, draw_on_figure
from triggerstudy.display.fonts import raise_powers_of_ten, slim_fonts
from triggerstudy.display.layout import lay_out_once
from triggerstudy.display.shown import Shown, plots_of
from triggerstudy.display.style import styled

Job = tuple[Shown, str, Path]  # a result, its kind of plot, and the files' path without a suffix
_DPI = 130
_MOST_WORKERS = 4  # each takes up to 140 MB, and a large report must stay under 1 GB
_PLOTS_TO_REPAY_A_WORKER = 2
_PLOTS_TO_REPAY_SLIM_FONTS = 3


def render_all(jobs: Sequence[Job]) -> None:
    """Writes a PNG and a PDF for each job that has anything to show. No worker outlives the call."""
    in_plain_style = [result for result, _, _ in jobs if not result.style.experiment]
    if len(in_plain_style) < _PLOTS_TO_REPAY_SLIM_FONTS:
        _render_in_workers(jobs)
        return
    with slim_fonts():
        _render_in_workers(jobs)


def _render_in_workers(jobs: Sequence[Job]) -> None:
    workers = min(cores(), len(jobs) // _PLOTS_TO_REPAY_A_WORKER, _MOST_WORKERS)
    if workers < 2 or not can_fork():  # matplotlib holds the GIL, so threads would gain nothing
        for job in jobs:
            _render(job)
        return
    # The workers share what is loaded before the fork, as long as their garbage collectors do not touch it.
    import_module("matplotlib.backends.backend_pdf")
    gc.freeze()
    try:
        with local_pool(workers, fork=True) as pool:
            list(pool.map(_render, jobs))  # raises what a worker raised
    finally:
        gc.unfreeze()


def _render(job: Job) -> None:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    result, kind, stem = job
    figure = Figure((WIDTH, HEIGHT), _DPI, layout="constrained")
    FigureCanvasAgg(figure)
    with styled(result.style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        try:
            draw_on_figure(Request(result, [plots_of(result)[kind]]), figure)
        except NothingToDraw:
            return
        if not result.style.experiment:  # their fonts lack superscripts
            raise_powers_of_ten(figure)
        lay_out_once(figure)
        figure.savefig(stem.with_suffix(".png"), dpi=_DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
