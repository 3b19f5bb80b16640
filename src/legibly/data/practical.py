"""The practical's recipe: the middle of a page, under one fixed Gaussian blur, in tiles."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np
from PIL import Image
from scipy import ndimage

from legibly.data.blurs import gaussian
from legibly.data.documents import SourceDocument
from legibly.data.pages import Font, choose_font, generate_page
from legibly.data.stack import Pixels, to_16_bits
from legibly.data.store import Cropping, Entry
from legibly.restore.deconvolution import RADIUS

CROPPING = Cropping(size=64, most=3000)
HELD_OUT = 0.25
PAGES = 57
"""As many as the Oxford practical's dataset has."""

_FIRST_PAGE = 2
_DPI = 300
_HEIGHT = 1536
_MIDDLE = 512
_BLUR = gaussian(sigma=2, reach=2)[RADIUS - 2 : RADIUS + 3, RADIUS - 2 : RADIUS + 3]
_LEAST_DEVIATION = 0.05


def entries(
    document: SourceDocument, held_out: bool, pages: int, rng: np.random.Generator
) -> Iterator[Entry]:
    """`pages` pages from the third on. A shorter document makes them up from its first two."""
    first = max(0, min(_FIRST_PAGE, document.pages - pages))
    for index in range(first, min(first + pages, document.pages)):
        sharp = _middle(document.read(index, _DPI))
        # The practical puts white at 0 and pads with zeros: what lies beyond the edge is paper.
        blurred = ndimage.correlate(sharp / 255, _BLUR, mode="constant", cval=1)
        size = CROPPING.size
        corners = [
            (top, left)
            for top, left in product(*(range(0, side - size + 1, size) for side in sharp.shape))
            if blurred[top : top + size, left : left + size].std(ddof=1) >= _LEAST_DEVIATION
        ]
        if corners:
            yield Entry(document.name, held_out, corners, sharp, to_16_bits(blurred))


def generate(seed: int, fonts: list[Font]) -> Pixels:
    """Like the middle of a paper's page: prose of 9 to 12 points."""
    rng = np.random.default_rng(seed)
    font = choose_font(rng, fonts)
    return generate_page(seed, shape=(_MIDDLE, _MIDDLE), text_height=rng.uniform(17, 23), font=font).pixels


def _middle(page: Pixels) -> Pixels:
    image = Image.fromarray(page)
    if image.height > _HEIGHT:  # enlarging a small image would blur the target
        image = image.resize(
            (math.ceil(image.width * _HEIGHT / image.height), _HEIGHT), Image.Resampling.BICUBIC
        )
    top, left = (max(0, side - _MIDDLE) // 2 for side in (image.height, image.width))
    return np.asarray(image)[top : top + _MIDDLE, left : left + _MIDDLE]
