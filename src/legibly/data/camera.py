"""The camera recipe's sharp pages, at many resolutions and angles. Their damage comes during training."""

from collections.abc import Iterator
from itertools import product

import numpy as np
from numpy.random import Generator
from PIL import Image

from legibly.data.documents import SourceDocument
from legibly.data.pages import Font, random_angle, turned, varied_page
from legibly.data.stack import Pixels
from legibly.data.store import Cropping, Entry

CROPPING = Cropping(size=128, jitter=32, most_validation=512)
HELD_OUT = 0.1
PAGES = 300

_VIEW = 1024  # pixels: the side of a square that is cut from a PDF's page
_VIEWS_OF_A_PAGE = 4
_EDGE_STEP = 12  # grey levels between neighbouring pixels
_LEAST_EDGES = 0.02  # the share of a crop's pixels, in both directions
_LEAST_SPREAD = 16  # the interquartile range, in grey levels


def entries(document: SourceDocument, held_out: bool, pages: int, rng: Generator) -> Iterator[Entry]:
    """Every image as it is, or `pages` views of a PDF's pages. A short PDF's pages are seen repeatedly."""
    if document.scalable:
        indices = np.tile(rng.permutation(document.pages), _VIEWS_OF_A_PAGE)[:pages]
        views = (_view(document, int(index), rng) for index in indices)
    else:
        views = (document.read(index, 0) for index in range(document.pages))
    for view in views:
        if corners := busy_corners(view):
            yield Entry(document.name, held_out, corners, view)


def generate(seed: int, fonts: list[Font]) -> Pixels:
    """A page of any kind."""
    return varied_page(seed, fonts).pixels


def busy_corners(page: Pixels) -> list[tuple[int, int]]:
    """The (top, left) of the crops, on a grid, that hold more than paper, a rule or a stray mark."""
    size = CROPPING.size
    # The grid is centred, since a page's edge has no surroundings to be blurred with.
    starts = [range(side % size // 2, side - size + 1, size) or [0] for side in page.shape]
    return [(top, left) for top, left in product(*starts) if _is_busy(page[top:, left:][:size, :size])]


def _is_busy(crop: Pixels) -> bool:
    values = crop.astype(np.int16)
    edges = min(np.count_nonzero(abs(np.diff(values, axis=axis)) >= _EDGE_STEP) for axis in (0, 1))
    # A soft photo has no edges, but unlike paper it has no one tone either.
    return bool(edges >= _LEAST_EDGES * crop.size or np.ptp(np.percentile(values, [25, 75])) >= _LEAST_SPREAD)


def _view(document: SourceDocument, index: int, rng: Generator) -> Pixels:
    """A square of a page, mostly at 110 to 220 dpi: 10-point text is then 15 to 30 pixels high."""
    dpi = rng.choice([rng.uniform(80, 110), rng.uniform(110, 220), rng.uniform(220, 300)], p=[0.1, 0.8, 0.1])
    angle = random_angle(rng)
    # Turning softens, so it is done at twice the size. Other pages keep the renderer's own edges.
    supersampling = 2 if angle % 90 else 1
    page = document.read(index, dpi * supersampling)
    rows, columns = (_inked_range(page.min(axis=axis) < 200, _VIEW * supersampling, rng) for axis in (1, 0))
    return turned(Image.fromarray(page[rows, columns]), angle, supersampling)


def _inked_range(inked: Pixels, length: int, rng: Generator) -> slice:
    """A random range of `length` rows or columns that includes as little blank margin as it can."""
    first, last = inked.argmax(), len(inked) - inked[::-1].argmax()
    rim = length // 32
    low, high = sorted([int(first) - rim, int(last) + rim - length])
    start = round(rng.uniform(low, high))
    start = max(0, min(start, len(inked) - length))
    return slice(start, start + length)
