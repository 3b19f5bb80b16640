"""An image file's pixels, for callers that write nothing back."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from legibly.errors import InputError
from legibly.files.formats import FORMATS, PDF
from legibly.files.image_file import ImageFile, upright_on_white
from legibly.files.opening import decoding, open_document
from legibly.files.raster import Pixels

IMAGE_SUFFIXES = frozenset(suffix for format in FORMATS if format is not PDF for suffix in format.suffixes)


def read_pixels(path: Path) -> Pixels:
    """The first page, upright and on white: H×W or H×W×3, uint8 or uint16."""
    with open_document(Path(path)) as document, decoding(path):
        if not isinstance(document, ImageFile):
            raise InputError(f"{path} is a PDF, not an image.")
        page = document.pages[0]
        return np.require(upright_on_white(page.decode(), page.orientation), requirements="W")


def read_grey(path: Path) -> NDArray[np.float32]:
    """The first page, upright and on white: H×W, 0 black and 1 white."""
    pixels = read_pixels(path)
    values: Pixels = pixels / np.float32(np.iinfo(pixels.dtype).max)
    return values if values.ndim == 2 else (values @ np.array([0.299, 0.587, 0.114], np.float32)).clip(0, 1)
