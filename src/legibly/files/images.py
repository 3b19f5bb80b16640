"""An image file's pixels, for callers that write nothing back."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from legibly.errors import InputError

IMAGE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".bmp", ".gif", ".jp2", ".avif"}
)


def read_pixels(path: Path) -> NDArray[Any]:
    """The first page, upright and on white: H×W or H×W×3, uint8 or uint16."""
    try:
        with Image.open(path) as stored:
            image = ImageOps.exif_transpose(stored)
    except OSError as error:
        raise InputError(f"{path} cannot be read as an image.") from error
    if image.mode.startswith("I;16"):
        return np.array(image).astype(np.uint16)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.array(image.convert(mode))


def read_grey(path: Path) -> NDArray[np.float32]:
    """The first page, upright and on white: H×W, 0 black and 1 white."""
    pixels = read_pixels(path)
    values = pixels.astype(np.float32) / np.iinfo(pixels.dtype).max
    return values if values.ndim == 2 else (values @ np.float32([0.299, 0.587, 0.114])).clip(0, 1)
