"""An image file's pixels, for callers that write nothing back."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from legibly.errors import InputError
from legibly.files.formats import FORMATS, PDF
from legibly.files.image_file import ImageFile, upright_on_white
from legibly.files.image_page import ImagePage
from legibly.files.opening import decoding, open_document
from legibly.files.raster import ORIENTATIONS, Pixels

IMAGE_SUFFIXES = frozenset(suffix for format in FORMATS if format is not PDF for suffix in format.suffixes)


@contextmanager
def _first_page(path: Path) -> Iterator[ImagePage]:
    with open_document(Path(path)) as document, decoding(path):
        if not isinstance(document, ImageFile):
            raise InputError(f"{path} is a PDF, not an image.")
        yield document.pages[0]


def read_shape(path: Path) -> tuple[int, int]:
    """The height and width of the upright first page, from the file's header."""
    with _first_page(path) as page:
        (width, height), (is_on_its_side, *_) = page.size, ORIENTATIONS[page.orientation]
        return (width, height) if is_on_its_side else (height, width)


def read_pixels(path: Path) -> Pixels:
    """The first page, upright and on white: H×W or H×W×3, uint8 or uint16."""
    with _first_page(path) as page:
        return np.require(upright_on_white(page.decode(), page.orientation), requirements="W")


def read_grey(path: Path) -> NDArray[np.float32]:
    """The first page, upright and on white: H×W, 0 black and 1 white."""
    pixels = read_pixels(path)
    values: Pixels = pixels / np.float32(np.iinfo(pixels.dtype).max)
    return values if values.ndim == 2 else (values @ np.array([0.299, 0.587, 0.114], np.float32)).clip(0, 1)
