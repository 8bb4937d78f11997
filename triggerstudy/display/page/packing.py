"""Content that the page carries in its attributes. `unpacked` in downloads.js opens it again."""

import base64
import gzip
import io
from pathlib import Path

_COMPRESSION_LEVEL = 6  # gzip's default of 9 takes several times as long, and gains nothing
_WHITE = 255
_NEARLY_WHITE = 253


def packed(content: bytes) -> str:
    """As gzip in base64, in which no user's text can be taken for HTML."""
    return base64.b64encode(gzip.compress(content, _COMPRESSION_LEVEL, mtime=0)).decode()


def picture_address(png: Path) -> str:
    """The picture as a data URL. With a palette of 256 colours it takes under a third of the room."""
    from PIL import Image

    with Image.open(png) as picture:
        reduced = picture.convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
    # Averaging leaves the background a shade darker than the page.
    reduced.putpalette([_WHITE if level >= _NEARLY_WHITE else level for level in reduced.getpalette() or []])
    smaller = io.BytesIO()
    reduced.save(smaller, "png")
    return "data:image/png;base64," + base64.b64encode(smaller.getvalue()).decode()
