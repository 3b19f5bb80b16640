"""Paper to draw on, which remembers what was written."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

from PIL import Image, ImageDraw, ImageFont

from legibly.data.pages.fonts import Font

SUPERSAMPLING = 3
"""A sheet is drawn this many times too large. Averaged down, its letters fall between pixels, as in print."""

Rectangle = tuple[float, float, float, float]


@dataclass(frozen=True)
class Pen:
    """How to write: `size` is the font's size in pixels, and `ink` runs from 0, black, to 255."""

    font: Font
    size: float
    ink: int = 0

    def writable(self, text: str) -> str:
        return "".join(
            character for character in text if character in self.font.characters or character == " "
        )

    def width(self, text: str) -> float:
        return (
            sum(_glyph(self.font, self.size, character)[3] for character in self.writable(text))
            / SUPERSAMPLING
        )


class Sheet:
    """A white page. Places are (x, y) in its final pixels, and boxes (left, top, right, bottom)."""

    def __init__(self, height: int, width: int, rng: Random) -> None:
        self.height, self.width, self.rng = height, width, rng
        self.image = Image.new("L", (width * SUPERSAMPLING, height * SUPERSAMPLING), 255)
        self._draw = ImageDraw.Draw(self.image)
        self._lines: dict[float, list[str]] = {}
        self.written: list[tuple[Rectangle, float]] = []  # where each piece of text lies, and its font's size

    @property
    def text(self) -> str:
        """What was written, a line for each baseline, in the order of writing."""
        return "\n".join(" ".join(parts) for parts in self._lines.values())

    def write(self, x: float, baseline: float, text: str, pen: Pen, wobble: float = 0) -> None:
        """Write what of `text` the font has, if it fits on the page. `wobble` jitters each letter."""
        text = pen.writable(text)
        if (
            not text.strip()
            or x < 0
            or x + pen.width(text) > self.width
            or baseline + pen.size / 3 > self.height
        ):
            return
        self._lines.setdefault(baseline, []).append(text)
        if any(map(str.isalnum, text)):
            box = x, baseline - 0.8 * pen.size, x + pen.width(text), baseline + 0.2 * pen.size
            self.written.append((box, pen.size))
        x, y = x * SUPERSAMPLING, baseline * SUPERSAMPLING
        for character in text:
            mask, left, top, advance = _glyph(pen.font, pen.size, character)
            stray = self.rng.gauss(0, wobble * pen.size * SUPERSAMPLING) if wobble else 0
            self._draw.bitmap((round(x + left), round(y + top + stray)), mask, pen.ink)
            x += advance

    def line(self, points: Iterable[tuple[float, float]], thickness: float = 1, ink: int = 0) -> None:
        self._draw.line([(x * SUPERSAMPLING, y * SUPERSAMPLING) for x, y in points], ink, _stroke(thickness))

    def rectangle(
        self, box: Rectangle, fill: int | None = None, ink: int | None = None, thickness: float = 1
    ) -> None:
        self._draw.rectangle(_supersampled(box), fill, ink, _stroke(thickness))

    def ellipse(
        self, box: Rectangle, fill: int | None = None, ink: int | None = None, thickness: float = 1
    ) -> None:
        self._draw.ellipse(_supersampled(box), fill, ink, _stroke(thickness))

    def paste(self, picture: Image.Image, box: Rectangle) -> None:
        """Stretch `picture` over `box`, keeping its pixels square-edged."""
        left, top, right, bottom = _supersampled(box)
        self.image.paste(picture.resize((right - left, bottom - top), Image.Resampling.NEAREST), (left, top))


def _supersampled(box: Sequence[float]) -> list[int]:
    return [round(edge * SUPERSAMPLING) for edge in box]


def _stroke(thickness: float) -> int:
    return max(1, round(thickness * SUPERSAMPLING))


@lru_cache(maxsize=16)
def _face(font: Font, size: float) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(font.path, size * SUPERSAMPLING, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=2048)
def _glyph(font: Font, size: float, character: str) -> tuple[Image.Image, int, int, float]:
    """A character's mask, its offset from the pen, and the advance. Pillow would draw it anew each time."""
    face = _face(font, size)
    left, top, right, bottom = map(int, face.getbbox(character, anchor="ls"))
    mask = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(mask).text((-left, -top), character, 255, face, anchor="ls")
    return mask, left, top, face.getlength(character)
