"""Whole pages: of a given kind and font, or chosen wholly at random."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import ImageOps

from legibly.data.pages import graphics, layouts
from legibly.data.pages.fonts import Font, built_in_fonts, choose_font
from legibly.data.pages.layouts import Style
from legibly.data.pages.sheet import SUPERSAMPLING, Pen, Sheet
from legibly.data.pages.turning import random_angle, turned
from legibly.data.pages.words import ALPHABETS
from legibly.errors import InputError

# Each layout, with its share of varied pages.
_LAYOUTS: dict[str, tuple[Callable[[Sheet, Style], None], float]] = {
    "prose": (layouts.prose, 0.3),
    "digits": (layouts.digits, 0.11),
    "table": (layouts.table, 0.12),
    "receipt": (layouts.receipt, 0.13),
    "form": (layouts.form, 0.07),
    "headlines": (layouts.headlines, 0.06),
    "drawing": (graphics.drawing, 0.04),
    "codes": (graphics.codes, 0.03),
    "picture": (graphics.picture, 0.14),
}
KINDS = tuple(_LAYOUTS)

_SHAPE = (800, 800)
_OTHER_ALPHABET = 0.2
_LIGHT_ON_DARK = 0.06
# Tills and terminals use monospaced fonts, whose dotted and slashed zeros are easily taken for 6, 8 or 9.
_MONOSPACED = {"receipt": 0.65, "digits": 0.3}


@dataclass(frozen=True)
class GeneratedPage:
    """A generated page."""

    pixels: NDArray[np.uint8]
    """H×W grey."""
    text: str
    """Exactly what is written on it, line by line."""
    kind: str


def generate_page(
    seed: int,
    kind: str = "prose",
    shape: tuple[int, int] = _SHAPE,
    text_height: float = 20,
    font: Font | None = None,
    text: str | None = None,
) -> GeneratedPage:
    """Draw an upright page, black on white.

    Args:
        seed: The same seed gives the same page.
        kind: prose, digits, table, receipt, form, headlines, drawing, codes or picture.
        shape: (height, width) in pixels.
        text_height: The font's size in pixels.
        font: One from `legibly.data.pages.find_fonts`, in place of DejaVu Sans.
        text: For prose: the words to set, in place of random ones.

    Returns:
        A page with `pixels`, H×W uint8, and the `text` that is written there.

    Example:
        >>> page = generate_page(0, shape=(100, 300), text="Total 42")
        >>> page.pixels.shape, page.text
        ((100, 300), 'Total 42')
    """
    if kind not in KINDS or (text is not None and kind != "prose"):
        raise InputError(f"A page's kind is one of {', '.join(KINDS)}, and only prose takes a text.")
    if not 4 <= text_height <= min(shape) / 3:
        raise InputError(f"Text must be from 4 pixels to a third of the page high, not {text_height}.")
    pen = Pen(font or built_in_fonts()[0], text_height)
    sheet, style = Sheet(*shape, Random(int(seed))), Style(pen, pen)
    if text is None:
        _LAYOUTS[kind][0](sheet, style)
    else:
        layouts.flow(sheet, style, iter(text.split()))
    return GeneratedPage(turned(sheet.image, 0, SUPERSAMPLING), sheet.text, kind)


def varied_page(seed: int, fonts: Sequence[Font] = ()) -> GeneratedPage:
    """Draw a page of a random kind, font, size, script and angle. Turning may cut off text in its corners.

    Args:
        seed: The same seed gives the same page.
        fonts: Those to choose from, in place of matplotlib's.

    Returns:
        A page with `pixels`, 800×800 uint8, its `text` and its `kind`.

    Example:
        >>> varied_page(0).pixels.shape
        (800, 800)
    """
    rng = np.random.default_rng(seed)
    sheet = Sheet(*_SHAPE, Random(int(seed)))
    kind = fill_at_random(sheet, rng, fonts)
    image, paper = sheet.image, 255
    if kind != "picture" and rng.random() < _LIGHT_ON_DARK:
        image, paper = ImageOps.invert(image), 0
    return GeneratedPage(turned(image, random_angle(rng), SUPERSAMPLING, paper), sheet.text, kind)


def fill_at_random(sheet: Sheet, rng: Generator, fonts: Sequence[Font] = ()) -> str:
    """Draw any layout in any style, and return its kind."""
    kind = KINDS[rng.choice(len(KINDS), p=[share for _, share in _LAYOUTS.values()])]
    fonts = fonts or built_in_fonts()
    if kind in _MONOSPACED and rng.random() < _MONOSPACED[kind]:
        fonts = [font for font in fonts if font.monospaced] or fonts
    _LAYOUTS[kind][0](sheet, random_style(rng, fonts))
    return kind


def random_style(rng: Generator, fonts: Sequence[Font]) -> Style:
    """Two fonts, a size, a line spacing and a script."""
    alphabet = ""
    if rng.random() < _OTHER_ALPHABET:
        # Accents are drawn three times as often: they are the small marks most easily lost.
        letters = ALPHABETS[rng.choice([*ALPHABETS, "accents", "accents"])]
        suitable = [font for font in fonts if font.characters >= set(letters[:1] + letters[-1:] + "09.,")]
        if suitable:
            alphabet, fonts = letters, suitable
    size = float(rng.choice([rng.triangular(10, 17, 32), rng.uniform(30, 44)], p=[0.93, 0.07]))
    body, other = (Pen(choose_font(rng, fonts, "09.,"), size) for _ in range(2))
    return Style(body, other, leading=rng.triangular(1.05, 1.2, 1.8), alphabet=alphabet)
