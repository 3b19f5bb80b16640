"""One image or one file, for callers in Python."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from legibly.errors import InputError
from legibly.files.document import Picture
from legibly.files.enlarging import with_new_pixels
from legibly.files.image_file import upright_on_white
from legibly.files.image_page import ImagePage
from legibly.files.raster import Pixels, as_stored
from legibly.jobs.in_memory import examine_array, examine_pillow
from legibly.jobs.options import Options
from legibly.jobs.page_text import RESTORING_AND_READING, TextSources, read_page
from legibly.jobs.planning import PathLike, plan, require_pdf_output
from legibly.jobs.results import FileResult
from legibly.jobs.running import run
from legibly.network import Model, load
from legibly.restore import (
    Box,
    Progress,
    RestoreSettings,
    Result,
    Verdict,
    as_regions,
    restore,
    restorer_for,
    with_own_scale,
)

if TYPE_CHECKING:
    from PIL.Image import Image

ImageT = TypeVar("ImageT", "Image", Pixels)


def deblur(
    image: ImageT,
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
    regions: Iterable[Box] = (),
    scale: int = 1,
) -> ImageT:
    """Make the text in an image sharp.

    Text that is too blurred to trust comes back as it was. `examine` says where that is.

    Args:
        image: A PIL image, or an array of H×W, or H×W×C with grey, grey and alpha, RGB or RGBA. An array
            is uint8, uint16, or float from 0 to 1. It is not changed.
        model: A loaded model or its path. By default, the shipped one.
        clean: Make the paper white.
        guess: Draw the network's guess even where it is unreliable.
        regions: Boxes (left, top, right, bottom), in pixels of the upright image. Only these are restored.
        scale: From 1 to 4: how many times wider and higher the result is.

    Returns:
        A new PIL image, or a new array of the same dtype and channels, with H and W times `scale`.

    Example:
        >>> import legibly
        >>> from PIL import Image, ImageDraw, ImageFilter
        >>> page = Image.new("L", (224, 64), "white")
        >>> ImageDraw.Draw(page).text((16, 16), "Total due 38.50", "black", font_size=24)
        >>> sharp = legibly.deblur(page.filter(ImageFilter.GaussianBlur(2)))
        >>> sharp.mode, sharp.size
        ('L', (224, 64))
    """
    return examine(image, model, clean=clean, guess=guess, regions=regions, scale=scale).image


def examine(
    image: "Image | Pixels",
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
    regions: Iterable[Box] = (),
    scale: int = 1,
    text: bool = False,
    on_progress: Callable[[float], object] = lambda share: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Result:
    """Make the text in an image sharp, and say how far to trust it.

    Args:
        image: A PIL image, or an array of H×W or H×W×C, as for `deblur`.
        model: A loaded model or its path. By default, the shipped one.
        clean: Make the paper white.
        guess: Draw the network's guess even where it is unreliable.
        regions: Boxes (left, top, right, bottom), in pixels of the upright image. Only these are restored.
        scale: From 1 to 4: how many times wider and higher the result is.
        text: Read the text too, into the result's `text` and `lines`.
        on_progress: Called with the share of the work that is done, from 0 to 1.
        cancelled: Asked many times a second, from any thread. If it returns True, `CancelledError` is raised.

    Returns:
        A `Result`. Its `image` is what `deblur` returns, its `verdict` is `sharp`, `restored`, `unreliable`
        or `skipped`, and `unreliable` has the boxes of text not to trust, in pixels of the upright input.

    Example:
        >>> import legibly
        >>> from PIL import Image, ImageDraw, ImageFilter
        >>> page = Image.new("L", (224, 64), "white")
        >>> ImageDraw.Draw(page).text((16, 16), "Total due 38.50", "black", font_size=24)
        >>> result = legibly.examine(page.filter(ImageFilter.GaussianBlur(2)), text=True)
        >>> print(result.verdict, result.text)
        restored Total due 38.50
    """
    restorer = restorer_for(_as_model(model))
    settings = with_own_scale(RestoreSettings(clean, guess, as_regions(regions), scale), restorer)
    restoring, reading = Progress(on_progress, cancelled).split(RESTORING_AND_READING if text else (1, 0))

    def examine_page(page: ImagePage) -> Result:
        raster = page.decode()
        picture = Picture(upright_on_white(raster, page.orientation), pixel_aspect=page.pixel_aspect)
        if page.skip_reason:
            result = Result(picture.pixels, Verdict.SKIPPED, changed=False, reason=page.skip_reason)
        else:
            result = restore(picture.pixels, restorer, settings, restoring, page.pixel_aspect)
        if text:
            result = replace(
                result, lines=read_page([(picture, result)], TextSources(), settings.regions, reading).lines
            )
        return replace(result, image=with_new_pixels(raster, as_stored(result.image, page.orientation)))

    if isinstance(image, np.ndarray):
        return examine_array(image, settings.scale, examine_page)
    return examine_pillow(image, settings.scale, examine_page)


def deblur_file(
    input: PathLike,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
    regions: Iterable[Box] = (),
    scale: int = 1,
    text: bool = False,
    searchable: bool = False,
    pages: str | None = None,
    password: str = "",
    overwrite: bool = False,
    void_signatures: bool = False,
) -> FileResult:
    """Deblur an image file or a PDF as `legibly deblur` does, and return the verdict of each page.

    Args:
        input: The file.
        output: A file or a folder. By default, the result goes beside the input.
        model: A loaded model or its path. By default, the shipped one.
        clean: Make the paper white.
        guess: Draw the network's guess even where it is unreliable.
        regions: Restore only these boxes (left, top, right, bottom): pixels in an image, points in a PDF.
        scale: From 1 to 4: how many times wider and higher the result is.
        text: Write the text beside the output, and give it in each page's `text` and `lines`.
        searchable: Put the text into the output, which must be a PDF, as an invisible layer.
        pages: Restore only these, such as "1-3,7".
        password: Opens an encrypted PDF.
        overwrite: Replace existing outputs.
        void_signatures: Change a signed PDF.

    Returns:
        A `FileResult`, with the `output` path, the worst `verdict`, and `pages`. Each page has its own
        `verdict`, `reason` and `unreliable` boxes.

    Raises:
        LegiblyError: If the file fails as a whole.

    Example:
        >>> import legibly
        >>> from PIL import Image, ImageDraw, ImageFilter
        >>> page = Image.new("L", (224, 64), "white")
        >>> ImageDraw.Draw(page).text((16, 16), "Total due 38.50", "black", font_size=24)
        >>> page.filter(ImageFilter.GaussianBlur(2)).save("bill.png")
        >>> result = legibly.deblur_file("bill.png")
        >>> print(result.output, result.verdict)
        bill.legibly.png restored
    """
    if os.path.isdir(input):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError(f"{input} is a folder, and deblur_file takes one file.")
    settings = RestoreSettings(clean, guess, as_regions(regions), scale)
    options = Options(settings, pages, password, overwrite, void_signatures, text=text, searchable=searchable)
    tasks = plan([input], output).tasks
    if searchable:
        require_pdf_output(tasks)
    (result,) = run(tasks, _as_model(model), options)
    if result.error:
        raise result.error
    return result


def _as_model(model: Model | PathLike | None) -> Model:
    if model is None:
        return _shipped()
    return load(model) if isinstance(model, str | os.PathLike) else model  # a file may change between calls


@cache
def _shipped() -> Model:
    return load()
