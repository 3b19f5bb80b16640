"""A file as a job sees it: pages, each showing pictures that can be replaced."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import BinaryIO

from legibly.files.formats import Format
from legibly.files.raster import Pixels

Box = tuple[int, int, int, int]  # left, top, right, bottom


class Unexamined(Exception):
    """A page that is passed through as it is. The message is the reason."""


@dataclass(frozen=True)
class Scan:
    """A picture on a page, upright and on white: H×W or H×W×3."""

    pixels: Pixels
    put_back: Callable[[Pixels], None]
    on_page: Callable[[Box], Box] = lambda box: box  # from its pixels to the page's units
    in_pixels: Callable[[Box], Box] = lambda box: box  # the inverse
    pixel_aspect: float = 1  # a pixel's width over its height: 0.5 in a fax of 200×100 dpi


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
    def scans(self, index: int) -> list[Scan]:
        """Decode what can be restored on a page, or raise `Unexamined`."""

    @abstractmethod
    def check_fits(self, target: Format) -> None:
        """Refuse a format in which pages or text would be lost."""

    @abstractmethod
    def save(self, file: BinaryIO, target: Format, xmp: bytes) -> None:
        """Write the document with what was put back, and with `xmp` as its XMP packet."""

    def close(self) -> None:  # noqa: B027
        """Let go of whatever is held beside the file."""
