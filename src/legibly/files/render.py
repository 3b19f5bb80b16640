"""PDF pages as they look, drawn by PDFium."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pypdfium2 as pdfium
from numpy.typing import NDArray

from legibly.errors import InputError
from legibly.files.limits import check_size

LOCK = threading.Lock()  # PDFium is not thread-safe, even across documents


@contextmanager
def _opened(path: Path) -> Iterator[pdfium.PdfDocument]:
    try:
        with LOCK, closing(pdfium.PdfDocument(path)) as pdf:
            yield pdf
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist.") from error
    except pdfium.PdfiumError as error:
        locked = error.err_code == pdfium.raw.FPDF_ERR_PASSWORD
        raise InputError(f"{path} is {'encrypted' if locked else 'damaged, or is no PDF'}.") from error


def page_count(path: Path) -> int:
    """The number of pages in a PDF."""
    with _opened(path) as pdf:
        return len(pdf)


def render_page(path: Path, index: int, dpi: float) -> NDArray[np.uint8]:
    """Page `index`, counted from 0, as H×W grey."""
    with _opened(path) as pdf, closing(pdf[index]) as page:
        width, height = (round(points * dpi / 72) for points in page.get_size())
        check_size(path, (width, height))
        with closing(page.render(scale=dpi / 72, grayscale=True)) as bitmap:
            return np.array(bitmap.to_numpy()).reshape(bitmap.height, bitmap.width)
