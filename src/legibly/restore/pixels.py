"""Between stored pixels and floats in 0..1, a band of rows at a time so that large pages fit in memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from legibly.arrays import Array, describe_shape
from legibly.blocks.checks import require_finite
from legibly.errors import InputError

_BAND = 1 << 19  # pixels


def require_page(pixels: Array) -> None:
    """A page is H×W grey or H×W×3 colour: uint8, uint16, or floats in 0..1."""
    if pixels.size == 0 or pixels.ndim < 2 or pixels.shape[2:] not in [(), (3,)]:
        raise InputError(f"A page must be H×W or H×W×3, not {describe_shape(pixels.shape)}.")
    if pixels.dtype.kind == "f":
        require_finite(image=pixels)
        if pixels.min() < -1 or pixels.max() > 2:
            raise InputError("A floating-point page must run from 0 (black) to 1 (white).")
    elif pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"A page must be uint8, uint16 or floating point, not {pixels.dtype}.")


def white(dtype: DTypeLike) -> int:
    return np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1


def white_level(pixels: Array) -> float:
    """White, as a share of the dtype's range. Devices put 10, 12 or 14 bits into 16 unscaled."""
    if pixels.dtype != np.uint16:
        return 1
    return (2 ** max(int(pixels.max()).bit_length(), 8) - 1) / white(np.uint16)


def as_floats(pixels: Array) -> Array:
    return np.multiply(pixels, np.float32(1 / white(pixels.dtype)), dtype=np.float32)


def from_floats(values: Array, dtype: DTypeLike, highest: float = 1) -> Array:
    """Clipped and rounded. `values` is overwritten."""
    np.clip(values, 0, highest, out=values)
    if white(dtype) > 1:
        values *= white(dtype)
        np.rint(values, out=values)
    return values.astype(dtype, copy=False)


def bands(shape: tuple[int, ...]) -> Iterator[slice]:
    height = max(_BAND // shape[1], 16)
    return (slice(top, top + height) for top in range(0, shape[0], height))
