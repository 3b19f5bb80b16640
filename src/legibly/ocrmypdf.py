"""An OCRmyPDF plugin: `ocrmypdf --plugin legibly.ocrmypdf in.pdf out.pdf` recognises the restored page."""

from argparse import ArgumentParser
from collections.abc import Generator
from functools import cache

from ocrmypdf import BadArgsError, OcrOptions, PageContext, hookimpl
from PIL.Image import Image

from legibly.errors import LegiblyError
from legibly.jobs import deblur
from legibly.network import Model, load

_load_once = cache(load)


@hookimpl
def add_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("Legibly", "Deblur each page before it is recognised")
    group.add_argument("--legibly-model", metavar="FILE", help="A model file. Default: the shipped model.")


@hookimpl
def check_options(options: OcrOptions) -> None:
    try:
        _model(options)
    except LegiblyError as error:
        raise BadArgsError(str(error)) from error


@hookimpl(wrapper=True)
def filter_ocr_image(page: PageContext) -> Generator[None, Image, Image]:
    """Deblur the image that Tesseract reads, after OCRmyPDF's own hook has shrunk it if need be."""
    image = yield
    return deblur(image, _model(page.options))


def _model(options: OcrOptions) -> Model:
    return _load_once(getattr(options, "legibly_model", None))
