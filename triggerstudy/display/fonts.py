"""Makes the text of saved plots in the plain style cheap. It was most of the time that a report took.

For each PDF, matplotlib cuts DejaVu Sans down to the letters used, and so reads its thousands of glyphs and its tables
for Arabic. A copy with the usual letters alone is cut ten times faster. Any other letter comes from the whole font.
"""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_WHOLE = "DejaVu Sans"
_SLIM = "DejaVu Sans Slim"
_FACES: Any = (("normal", "normal"), ("italic", "normal"), ("normal", "bold"))
_FAMILY_NAME = 1  # in a font's table of names
_PREFERRED_FAMILY_NAME = 16
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_USUAL_LETTERS = "".join(map(chr, range(32, 127))) + "⁻⁰¹²³⁴⁵⁶⁷⁸⁹−–±×≤≥…μ"
_POWER_OF_TEN = re.compile(r"\$\\mathdefault\{(?:([\d.]+)\\times)?10\^\{(-?\d+)\}\}\$")


def raised(power: str) -> str:
    """A whole number in superscripts, which unlike mathematics need no parsing."""
    return power.translate(_RAISED)


@contextmanager
def slim_fonts() -> Iterator[None]:
    """Within it, the slim copy stands before matplotlib's usual font. A font that the user has chosen stays."""
    import matplotlib
    from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font

    if get_font(findfont(FontProperties())).family_name != _WHOLE:
        yield
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            for slant, weight in _FACES:
                copy = Path(folder, f"{slant}_{weight}.ttf")
                _write_slim(findfont(FontProperties(family=[_WHOLE], style=slant, weight=weight)), copy)
                fontManager.addfont(copy)
            with matplotlib.rc_context({"font.family": [_SLIM, _WHOLE]}):
                yield
        finally:
            fontManager.ttflist[:] = [font for font in fontManager.ttflist if not font.fname.startswith(folder)]


def _write_slim(whole: str, copy: Path) -> None:
    from fontTools import subset  # type: ignore[import-untyped]

    options = subset.Options(notdef_outline=True, glyph_names=True, legacy_kern=True, name_IDs=["*"])
    options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]  # its kerning is in another table too
    with subset.load_font(whole, options) as font:
        cutter = subset.Subsetter(options)
        cutter.populate(text=_USUAL_LETTERS)
        cutter.subset(font)
        for record in font["name"].names:
            if record.nameID in (_FAMILY_NAME, _PREFERRED_FAMILY_NAME):
                record.string = _SLIM
        font.save(copy)


def raise_powers_of_ten(figure: "Figure") -> None:
    """Has the ticks of logarithmic axes written with superscripts."""
    from matplotlib.ticker import LogFormatterSciNotation

    class WithSuperscripts(LogFormatterSciNotation):
        def __call__(self, x: float, pos: Any = None) -> str:
            text = super().__call__(x, pos)
            found = _POWER_OF_TEN.fullmatch(text)
            if found is None:
                return text
            factor = f"{found[1]}×" if found[1] else ""
            return f"{factor}10{raised(found[2])}"

    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            if type(axis.get_major_formatter()) is LogFormatterSciNotation:
                axis.set_major_formatter(WithSuperscripts())
            if type(axis.get_minor_formatter()) is LogFormatterSciNotation:
                axis.set_minor_formatter(WithSuperscripts(labelOnlyBase=False))
