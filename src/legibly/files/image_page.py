"""A page of an image file, with its metadata."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from legibly.files.exif import block_with_dpi
from legibly.files.lines import Line
from legibly.files.raster import ORIENTATIONS, Raster

ONE_BIT = "1-bit black and white holds no blur to undo"
ANIMATED = "animations are left as they are"


@dataclass(frozen=True)
class ImagePage:
    """What the file's header says of a page, and a function that decodes the pixels."""

    size: tuple[int, int]  # width, height, as stored
    decode: Callable[[], Raster]
    orientation: int = 1  # as in EXIF
    dpi: tuple[float, float] | None = None
    icc: bytes = b""  # the colour profile
    cicp: tuple[int, int] | None = None  # or codes for its primaries and transfer curve: see `cicp.py`
    exif: bytes = b""  # starts with the byte order, "II" or "MM"
    xmp: bytes = b""
    iptc: bytes = b""
    lossy: bool = False
    skip_reason: str = ""  # why the page cannot be restored, if it cannot
    left_out: str = ""  # what a rewritten file cannot keep, and the user should hear of
    codec_data: Any = None  # what else its format needs to write it back. None after a conversion
    scale: int = 1  # how many times it has been enlarged
    lines: tuple[Line, ...] = ()  # for a PDF's text layer, in upright pixels from before enlarging

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height, once the page is upright."""
        across, down = map(float, self.dpi) if self.dpi and all(dots > 0 for dots in self.dpi) else (1, 1)
        return across / down if ORIENTATIONS[self.orientation][0] else down / across

    @property
    def exif_or_dpi(self) -> bytes:
        """The EXIF block, or else one that gives the dpi, for formats with no other place for it."""
        return self.exif or (block_with_dpi(self.dpi) if self.dpi else b"")

    def with_raster(self, raster: Raster) -> "ImagePage":
        """The same page with other pixels."""
        height, width = raster.colour.shape[:2]
        return replace(self, size=(width, height), decode=lambda: raster)
