"""Draws many plots into files."""

import warnings
from collections.abc import Sequence
from pathlib import Path

from triggerstudy.display.canvas import SIZE, NothingToDraw, styled
from triggerstudy.display.drawing import draw
from triggerstudy.display.shown import Shown, plots_of
from triggerstudy.run.executors import can_fork, cores, local_pool

Job = tuple[Shown, str, Path]
_DPI = 130


def _render(job: Job) -> bool:
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    result, kind, stem = job
    with styled(result.style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(SIZE, _DPI, layout="constrained")
        FigureCanvasAgg(figure)
        try:
            draw(result, plots_of(result), kind, figure.add_subplot(), own_figure=True)
        except NothingToDraw:
            return False
        # Laid out once, for both formats.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
        figure.set_layout_engine(None)
        figure.savefig(stem.with_suffix(".png"), dpi=_DPI, pil_kwargs={"compress_level": 3})
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    return True


def render_all(jobs: Sequence[Job]) -> list[bool]:
    """Writes a PNG and a PDF at each stem, and tells which plots had anything to show."""
    workers = min(cores(), len(jobs) // 2, 8)
    if workers < 2 or not can_fork():  # matplotlib holds the GIL, so threads would gain nothing
        return [_render(job) for job in jobs]
    with local_pool(workers, fork=True) as pool:
        return list(pool.map(_render, jobs))
