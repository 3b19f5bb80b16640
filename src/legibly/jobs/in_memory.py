"""A caller's array or PIL image as a page, and the result as the same kind of image."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from legibly.errors import InputError
from legibly.files import exif
from legibly.files.enlarging import enlarged_page
from legibly.files.image_page import ONE_BIT, ImagePage
from legibly.files.limits import check_size
from legibly.files.opening import decoding
from legibly.files.raster import Pixels, Raster
from legibly.restore import Result


def examine_array(array: Pixels, scale: int, examine_page: Callable[[ImagePage], Result]) -> Result:
    """Check an array, pass it to `examine_page`, and convert the restored image back to its dtype."""
    if array.ndim not in (2, 3) or not array.size or np.atleast_3d(array).shape[2] > 4:
        raise InputError(
            f"An image is H×W, or H×W×C with up to 4 channels, but this array's shape is {array.shape}."
        )
    check_size("The image", (array.shape[1], array.shape[0]), scale=scale)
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
    result = examine_page(ImagePage((array.shape[1], array.shape[0]), lambda: Raster.of(samples)))
    new = result.image.samples().reshape(*result.image.colour.shape[:2], *array.shape[2:])
    if scale == 1:  # pixels that were not redrawn keep their float64 precision
        new = np.where(new == samples, array, new)
    return replace(result, image=new.astype(array.dtype, copy=False))


def examine_pillow(image: object, scale: int, examine_page: Callable[[ImagePage], Result]) -> Result:
    """Check a PIL image, pass it to `examine_page`, and return the restored image with its metadata."""
    from PIL.Image import Image

    from legibly.files.codecs.pillow import from_pillow, to_pillow

    if not isinstance(image, Image):
        raise InputError(
            f"An image is a PIL image or an array, not {type(image).__name__}. For a file, use deblur_file."
        )
    check_size("The image", image.size, scale=scale)
    with decoding("The image"):
        raster = from_pillow(image)
    exif_block = exif.block_in(image.info)
    page = ImagePage(
        image.size,
        lambda: raster,
        exif.orientation(exif.parse(exif_block)),
        image.info.get("dpi"),
        exif=exif_block,
    )
    if image.mode == "1":
        return replace(examine_page(replace(page, skip_reason=ONE_BIT)), image=image.copy())
    result = examine_page(page)
    new = to_pillow(result.image)
    new.info = {key: value for key, value in image.info.items() if key != "transparency"}
    if scale > 1:
        page = enlarged_page(page, scale)
        resolution = {"dpi": page.dpi, "exif": page.exif and exif.PREFIX + page.exif}
        new.info |= {key: value for key, value in resolution.items() if value}
    return replace(result, image=new)
