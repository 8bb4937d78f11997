"""Draws many plots into files."""

import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from triggerstudy.engine import cores
from triggerstudy.plots.canvas import SIZE, NothingToDraw, styled
from triggerstudy.plots.catalogue import draw
from triggerstudy.results.values import Shown

Job = tuple[Shown, str, Path]
_DPI = 130
_jobs: Sequence[Job] = ()  # of a forked worker


def _render(job: Job) -> bool:
    result, kind, stem = job
    with styled(result.style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(SIZE, _DPI, layout="constrained")
        FigureCanvasAgg(figure)
        try:
            draw(result, kind, figure.add_subplot(), own_figure=True)
        except NothingToDraw:
            return False
        # Laid out once, for both formats.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(stem.with_suffix(".png"), dpi=_DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    return True


def _start_worker(jobs: Sequence[Job]) -> None:
    global _jobs
    _jobs = jobs
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers


def _render_numbered(number: int) -> bool:
    return _render(_jobs[number])


def render_all(jobs: Sequence[Job]) -> list[bool]:
    """Writes a PNG and a PDF at each stem, and tells which plots had anything to show."""
    workers = min(cores(), len(jobs) // 2, 8)
    # matplotlib holds the GIL. Forking is safe only on Linux and without threads; a fresh process would run the
    # user's script again.
    if workers < 2 or sys.platform != "linux" or threading.active_count() > 1:
        return [_render(job) for job in jobs]
    with multiprocessing.get_context("fork").Pool(workers, _start_worker, (jobs,)) as pool:
        return pool.map(_render_numbered, range(len(jobs)), chunksize=1)
