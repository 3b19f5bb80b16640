"""Any page of any file as a picture that every browser shows."""

import io
import math
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image

from legibly.files.image_file import ImageFile, upright_on_white
from legibly.files.opening import decoding, open_document
from legibly.files.raster import Raster
from legibly.files.render import LOCK

_MAX_PIXELS, _MAX_SIDE = 25_000_000, 16_000  # what a phone's browser still draws
_PDF_DPI = 300


@dataclass(frozen=True)
class Preview:
    """A page as a JPEG, shrunk if it is very large."""

    jpeg: bytes
    size: tuple[float, float]  # of the page, in the units of its boxes: pixels, or points in a PDF


def preview(path: Path, index: int, password: str, name: str) -> Preview:
    """Page `index`, counted from 0, upright and on white. Messages call the file `name`."""
    with open_document(path, password, name) as document, decoding(name):
        if isinstance(document, ImageFile):
            image, size = _decoded(document, index)
        else:
            image, size = _rendered(path, index, document.password)
        image.save(jpeg := io.BytesIO(), "JPEG", quality=95, subsampling=0)
    return Preview(jpeg.getvalue(), size)


def _decoded(document: ImageFile, index: int) -> tuple[Image.Image, tuple[float, float]]:
    page = document.pages[index]
    pixels = upright_on_white(page.decode(), page.orientation)
    image = Image.fromarray(Raster.of(pixels).in_8_bits().samples())
    scale = min(1, _largest_scale(*image.size))
    return image.resize((math.ceil(image.width * scale), math.ceil(image.height * scale))), image.size


def _rendered(path: Path, index: int, password: str) -> tuple[Image.Image, tuple[float, float]]:
    with LOCK, closing(pdfium.PdfDocument(path, password)) as pdf, closing(pdf[index]) as page:
        size = page.get_size()
        with closing(page.render(scale=min(_PDF_DPI / 72, _largest_scale(*size)))) as bitmap:
            return bitmap.to_pil().convert("RGB"), size


def _largest_scale(width: float, height: float) -> float:
    """The largest factor that keeps a picture within the limits."""
    return min(math.sqrt(_MAX_PIXELS / (width * height)), _MAX_SIDE / max(width, height))
