"""One image or one file, for callers in Python."""

import os
from functools import cache
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from legibly.errors import InputError
from legibly.files import exif
from legibly.files.image_file import scan_of
from legibly.files.limits import check_size
from legibly.files.opening import decoding
from legibly.files.raster import Pixels, Raster, as_stored
from legibly.jobs.batch import run
from legibly.jobs.options import Options
from legibly.jobs.planning import PathLike, plan
from legibly.jobs.results import FileResult
from legibly.network import Model, load
from legibly.restore import Settings, restore

if TYPE_CHECKING:
    from PIL.Image import Image

Picture = TypeVar("Picture", "Image", Pixels)


def deblur(
    image: Picture, model: Model | PathLike | None = None, *, clean: bool = False, guess: bool = False
) -> Picture:
    """Make the text in a PIL image or an array sharp, and return a new one of the same kind.

    An array is H×W, or H×W×C with grey, grey and alpha, RGB or RGBA. It is uint8, uint16, or float
    from 0 to 1. `clean` gives white paper; `guess` draws the guess even where it is unreliable.
    """
    settings = Settings(clean=clean, guess=guess)
    if isinstance(image, np.ndarray):
        return _deblur_array(image, _as_model(model), settings)

    from PIL.Image import Image

    from legibly.files.codecs.pillow import from_pillow, to_pillow

    if not isinstance(image, Image):
        raise InputError(
            f"deblur takes a PIL image or an array, not {type(image).__name__}. For a file, use deblur_file."
        )
    check_size("The image", image.size)
    if image.mode == "1":
        return image.copy()
    with decoding("The image"):
        raster = from_pillow(image)
    orientation = exif.orientation(exif.parse(exif.block_in(image.info)))
    result = to_pillow(_deblur_raster(raster, _as_model(model), settings, orientation))
    result.info = {key: value for key, value in image.info.items() if key != "transparency"}
    return result


def deblur_file(
    input: PathLike,
    output: PathLike | None = None,
    model: Model | PathLike | None = None,
    *,
    clean: bool = False,
    guess: bool = False,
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
    options = Options(Settings(clean=clean, guess=guess), pages, password, overwrite, void_signatures)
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


def _deblur_array(array: Pixels, model: Model, settings: Settings) -> Pixels:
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
    result = _deblur_raster(Raster.of(samples), model, settings).samples().reshape(array.shape)
    return np.where(result == samples, array, result).astype(array.dtype, copy=False)


def _deblur_raster(raster: Raster, model: Model, settings: Settings, orientation: int = 1) -> Raster:
    restored = restore(scan_of(raster, orientation), model, settings)
    return raster.showing(as_stored(restored.pixels, orientation))
