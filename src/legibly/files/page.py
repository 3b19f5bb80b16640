"""A page of an image file, with everything it carries."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from legibly.files.exif import stating
from legibly.files.lines import Line
from legibly.files.raster import TURNS, Raster

ONE_BIT = "1-bit black and white holds no blur to undo"
ANIMATED = "animations are left as they are"


@dataclass(frozen=True)
class Page:
    """What the header says, and a function that decodes the pixels."""

    size: tuple[int, int]  # width, height, as stored
    decode: Callable[[], Raster]
    orientation: int = 1
    dpi: tuple[float, float] | None = None
    icc: bytes = b""
    cicp: tuple[int, int] | None = (
        None  # the codes of its primaries and transfer curve, in place of a profile
    )
    exif: bytes = b""  # from the byte order mark on
    xmp: bytes = b""
    iptc: bytes = b""
    lossy: bool = False
    obstacle: str = ""  # why the page cannot be restored, if it cannot
    left_out: str = ""  # what a rewritten file cannot keep, and the user should hear of
    native: Any = None  # whatever else its own codec needs to write it back
    scale: int = 1  # how many times it has been enlarged
    lines: tuple[Line, ...] = ()  # for a PDF's text layer, in upright pixels from before that

    @property
    def pixel_aspect(self) -> float:
        """A pixel's width over its height, once the page is upright."""
        across, down = map(float, self.dpi) if self.dpi and all(dots > 0 for dots in self.dpi) else (1, 1)
        return across / down if TURNS[self.orientation][0] else down / across

    @property
    def exif_or_dpi(self) -> bytes:
        """The EXIF block, or else one that gives the dpi, for formats with no other place for it."""
        return self.exif or (stating(self.dpi) if self.dpi else b"")

    def holding(self, raster: Raster) -> "Page":
        """The same page with other pixels."""
        height, width = raster.colour.shape[:2]
        return replace(self, size=(width, height), decode=lambda: raster)
