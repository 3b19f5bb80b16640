"""A file as a job sees it: pages, each showing pictures that can be replaced."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import BinaryIO

from legibly.files.formats import Format
from legibly.files.lines import Line, Phrase
from legibly.files.raster import Pixels

Box = tuple[int, int, int, int]  # left, top, right, bottom
Place = tuple[float, float, float, float]  # likewise, but not rounded


class Unexamined(Exception):
    """A page that is passed through as it is. The message is the reason."""


class Digital(Unexamined):
    """A PDF page that is drawn from text and shapes."""


@dataclass(frozen=True)
class Picture:
    """A picture on a page, upright and on white: H×W or H×W×3."""

    pixels: Pixels
    _: KW_ONLY
    pixel_aspect: float = 1  # a pixel's width over its height: 0.5 in a fax of 200×100 dpi
    place: Place | None = None  # where it lies on the page, unless the page's units are its pixels


@dataclass(frozen=True)
class Scan(Picture):
    """A picture that can be replaced."""

    put_back: Callable[[Pixels], None]  # takes its size times the scale that it was asked for with
    on_page: Callable[[Box], Box] = lambda box: box  # from its pixels to the page's units
    in_pixels: Callable[[Box], Box] = lambda box: box  # the inverse


class Document(ABC):
    """An open file. Use it from one thread at a time."""

    format: Format
    xmp: bytes
    signed = False
    encrypted = False
    password = ""  # the one that opened it

    @abstractmethod
    def __len__(self) -> int:
        """The number of pages."""

    @abstractmethod
    def scans(self, index: int, scale: int = 1) -> list[Scan]:
        """Decode what can be restored on a page and enlarged by `scale`, or raise `Unexamined`."""

    @abstractmethod
    def picture(self, index: int) -> Picture | None:
        """A whole page as it looks, for reading one that has no scans. None if its look is not known."""

    def own_text(self, index: int) -> list[Phrase]:
        """The words that the file holds for a page."""
        return []

    def has_text_layer(self, index: int) -> bool:
        """Whether a page has hidden text, as OCR leaves it."""
        return False

    @abstractmethod
    def add_text_layer(self, index: int, lines: Sequence[Line]) -> None:
        """Have a page carry invisible text, if it is saved as a PDF."""

    @abstractmethod
    def check_fits(self, target: Format, scale: int = 1) -> None:
        """Refuse a format in which pages or text would be lost, or that cannot hold them at `scale`."""

    @abstractmethod
    def save(self, file: BinaryIO, target: Format, xmp: bytes) -> None:
        """Write the document with what was put back, and with `xmp` as its XMP packet."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever is held beside the file."""
