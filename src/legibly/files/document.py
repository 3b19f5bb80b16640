"""The interface that image files and PDFs share: pages, each showing pictures that can be replaced."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import BinaryIO

from legibly.files.formats import Format
from legibly.files.lines import Line, Phrase, Word
from legibly.files.places import Box, Place, Point
from legibly.files.raster import Pixels


class Unexamined(Exception):
    """Raised for a page or an image that is passed through as it is. The message is the reason."""


class Digital(Unexamined):
    """Raised for a PDF page that is drawn from text and shapes, so that it is not a scan."""


@dataclass(frozen=True)
class Picture:
    """A picture on a page, upright and on white: H×W or H×W×3.

    The page's units are pixels in an image file, and points from the top left corner in a PDF.
    """

    pixels: Pixels
    _: KW_ONLY
    pixel_aspect: float = 1  # a pixel's width over its height: 0.5 in a fax of 200×100 dpi
    places: tuple[Place, ...] = (Place(),)  # a PDF page may draw one picture several times
    is_figure: bool = False  # it is one item on the page, such as a logo or a pasted photo

    def boxes_on_page(self, boxes: Iterable[Box]) -> tuple[Box, ...]:
        """Boxes of pixels in the page's units, wherever the page shows them."""
        return tuple(filter(None, (place.box_on_page(box) for box in boxes for place in self.places)))

    def boxes_in_pixels(self, boxes: Iterable[Box]) -> tuple[Box, ...]:
        """Boxes on the page in the picture's pixels, once for each place. They may lie outside it."""
        return tuple(place.box_in_pixels(box) for box in boxes for place in self.places)

    def phrases_on_page(self, phrases: Sequence[Phrase]) -> list[Phrase]:
        """Phrases that were read in its pixels, in the page's units, wherever the page shows them."""

        def shown(phrase: Phrase, place: Place) -> list[Word]:
            words = (
                replace(word, corners=tuple((x, y) for x, y in place.on_page(word.corners).tolist()))
                for word in phrase
            )
            return [word for word in words if not place.is_cropped_away(word.middle)]

        return [shown(phrase, place) for place in self.places for phrase in phrases]

    def covers(self, point: Point) -> bool:
        """Whether the page shows this picture at a point."""
        height, width = self.pixels.shape[:2]
        inside = (place.in_pixels(point) for place in self.places if not place.is_cropped_away(point))
        return any(0 <= x <= width and 0 <= y <= height for x, y in inside)


@dataclass(frozen=True)
class Scan(Picture):
    """A picture that can be replaced."""

    put_back: Callable[[Pixels], None]  # takes the new pixels, enlarged by the `scale` that was asked for


class Document(ABC):
    """An open file. Pages are counted from 0. Use it from one thread at a time."""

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
        """Decode the pictures that make up a page, to be restored and enlarged by `scale`.

        Raises:
            Unexamined: If the page has none that can be restored.
        """

    def figures(self, index: int, scale: int = 1) -> list[Scan]:
        """Decode a page's other pictures, which are to be restored only if they hold blurred text."""
        return []

    @abstractmethod
    def picture(self, index: int) -> Picture | None:
        """A whole page as it looks, for reading one that has no scans. None if it cannot be shown."""

    def digital_text(self, index: int) -> list[Phrase]:
        """The words that the file stores as text for a page."""
        return []

    def has_text_layer(self, index: int) -> bool:
        """Whether a page has hidden text, as OCR leaves it."""
        return False

    @abstractmethod
    def add_text_layer(self, index: int, lines: Sequence[Line]) -> None:
        """Give a page invisible text, if the document is saved as a PDF."""

    @abstractmethod
    def check_fits(self, target: Format, scale: int = 1) -> None:
        """Refuse a format in which pages or text would be lost, or that cannot hold them at `scale`."""

    @abstractmethod
    def save(self, file: BinaryIO, target: Format, xmp: bytes) -> None:
        """Write the document with the pixels that were put back, and with `xmp` as its XMP packet."""

    def close(self) -> None:  # noqa: B027
        """Release what the document holds, except the file that it was given."""
