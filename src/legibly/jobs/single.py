"""One image or one file, for callers in Python."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from legibly.errors import InputError
from legibly.files import exif
from legibly.files.image_file import scan_of
from legibly.files.limits import check_size
from legibly.files.opening import decoding
from legibly.files.page import ONE_BIT, Page
from legibly.files.raster import Pixels, Raster, as_stored
from legibly.jobs.batch import run
from legibly.jobs.options import Options
from legibly.jobs.planning import PathLike, plan
from legibly.jobs.results import FileResult
from legibly.network import Model, load
from legibly.restore import Box, Progress, Result, Settings, Verdict, as_regions, restore, restorer_for

if TYPE_CHECKING:
    from PIL.Image import Image

Picture = TypeVar("Picture", "Image", Pixels)


def deblur(
    image: Picture,
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
    regions: Iterable[Box] = (),
) -> Picture:
    """Make the text in a PIL image or an array sharp, and return a new one of the same kind.

    This is `examine(...).image`, and takes the same arguments.
    """
    return examine(image, model, clean=clean, guess=guess, regions=regions).image


def examine(
    image: "Image | Pixels",
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
    regions: Iterable[Box] = (),
    on_progress: Callable[[float], object] = lambda share: None,
    cancelled: Callable[[], bool] = lambda: False,
) -> Result:
    """Make the text in an image sharp, and say how far to trust it.

    Args:
        image: A PIL image, or an array of H×W, or H×W×C with grey, grey and alpha, RGB or RGBA. An array
            is uint8, uint16, or float from 0 to 1.
        model: A loaded model or its path. By default, the shipped one.
        clean: Make the paper white.
        guess: Draw the network's guess even where it is unreliable.
        regions: Boxes (left, top, right, bottom), in pixels of the upright image. Only these are restored.
        on_progress: Called with the share of the work that is done, from 0 to 1.
        cancelled: Asked many times a second, from any thread. If it returns True, `CancelledError` is raised.

    Returns:
        A `Result`, whose `image` is a new one of the same kind. Its boxes and maps are of the upright image.
    """
    settings, progress = Settings(clean, guess, as_regions(regions)), Progress(on_progress, cancelled)

    def examine_raster(raster: Raster, orientation: int = 1, pixel_aspect: float = 1) -> Result:
        restorer = restorer_for(_as_model(model))
        result = restore(scan_of(raster, orientation), restorer, settings, progress, pixel_aspect)
        return replace(result, image=raster.showing(as_stored(result.image, orientation)))

    if isinstance(image, np.ndarray):
        return _examine_array(image, examine_raster)
    return _examine_pillow(image, examine_raster)


def deblur_file(
    input: PathLike,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
    regions: Iterable[Box] = (),
    pages: str | None = None,
    password: str = "",
    overwrite: bool = False,
    void_signatures: bool = False,
) -> FileResult:
    """Deblur an image file or a PDF as `legibly deblur` does, and return the verdict of each page.

    With no `output`, the result goes beside the input. Raises a `LegiblyError` if nothing could be written.
    """
    if os.path.isdir(input):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError(f"{input} is a folder, and deblur_file takes one file.")
    options = Options(
        Settings(clean, guess, as_regions(regions)), pages, password, overwrite, void_signatures
    )
    (result,) = run(plan([input], output).tasks, _as_model(model), options)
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


def _examine_array(array: Pixels, examine_raster: Callable[..., Result]) -> Result:
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise InputError(
            f"An image is H×W, or H×W×C with up to 4 channels, but this array's shape is {array.shape}."
        )
    check_size("The image", (array.shape[1], array.shape[0]))
    if array.dtype.kind == "f":
        if not 0 <= array.min() <= array.max() <= 1:
            raise InputError(
                f"A float image runs from 0 to 1, but this one runs from {array.min():g} to {array.max():g}."
            )
    elif array.dtype.kind != "u" or array.itemsize > 2:
        raise InputError(f"An image is uint8, uint16 or float, but this array is {array.dtype}.")
    samples = array.astype(
        np.float32 if array.dtype.kind == "f" else array.dtype.newbyteorder("="), copy=False
    )
    result = examine_raster(Raster.of(samples))
    new = result.image.samples().reshape(array.shape)
    return replace(result, image=np.where(new == samples, array, new).astype(array.dtype, copy=False))


def _examine_pillow(image: object, examine_raster: Callable[..., Result]) -> Result:
    from PIL.Image import Image

    from legibly.files.codecs.pillow import from_pillow, to_pillow

    if not isinstance(image, Image):
        raise InputError(
            f"An image is a PIL image or an array, not {type(image).__name__}. For a file, use deblur_file."
        )
    check_size("The image", image.size)
    if image.mode == "1":
        return Result(image.copy(), Verdict.SKIPPED, changed=False, reason=ONE_BIT)
    with decoding("The image"):
        raster = from_pillow(image)
    orientation = exif.orientation(exif.parse(exif.block_in(image.info)))
    page = Page(image.size, lambda: raster, orientation, image.info.get("dpi"))
    result = examine_raster(raster, orientation, page.pixel_aspect)
    new = to_pillow(result.image)
    new.info = {key: value for key, value in image.info.items() if key != "transparency"}
    return replace(result, image=new)
