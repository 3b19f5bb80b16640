"""Between stored pixels and floats in 0..1, a band of rows at a time so that large pages fit in memory."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from legibly.blocks.checks import Array

_BAND = 1 << 19  # pixels


def white(dtype: DTypeLike) -> int:
    return np.iinfo(dtype).max if np.issubdtype(dtype, np.integer) else 1


def as_floats(pixels: Array) -> Array:
    return np.multiply(pixels, np.float32(1 / white(pixels.dtype)), dtype=np.float32)


def from_floats(values: Array, dtype: DTypeLike) -> Array:
    """Clipped and rounded. `values` is used up."""
    np.clip(values, 0, 1, out=values)
    if white(dtype) > 1:
        values *= white(dtype)
        np.rint(values, out=values)
    return values.astype(dtype, copy=False)


def bands(shape: tuple[int, ...]) -> Iterator[slice]:
    height = max(_BAND // shape[1], 16)
    return (slice(top, top + height) for top in range(0, shape[0], height))
