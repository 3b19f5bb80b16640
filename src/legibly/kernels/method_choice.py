"""Which method is quickest for a convolution, by a rough count of processor cycles."""

import functools

from legibly.kernels.images import Window
from legibly.kernels.target import HAS_INT16_PRODUCTS, LANES, padded, register_block
from legibly.kernels.winograd import PASSES, Scheme

# Cycles for one vector at one point of a transform, fitted to timings.
_TILE_TRANSFORM = 2.5
_FILTER_TRANSFORM = 5.0


def has_few_filters(channels: int, filters: int) -> bool:
    """Whether vectors are better spent along the channels than along the filters."""
    return filters <= max(LANES // 4, 3) and channels > filters


@functools.lru_cache(1024)
def winograd_scheme(
    window: Window, channels: int, filters: int, size: tuple[int, int, int], quantize: bool = False
) -> Scheme | None:
    """The scheme for N×H×W outputs, or `None` if the direct method is quicker.

    If asked to `quantize`, it does so where the processor gains by it and the errors stay small: larger
    windows than 3×3 need transforms that amplify them too much.
    """
    tile = _tile(window)
    if not tile or min(channels, filters) < 8:
        return None
    count, height, width = size
    rows = register_block(filters)[0]
    quantized = quantize and HAS_INT16_PRODUCTS and max(window.size) <= 3
    scheme = Scheme(window, tile, channels, filters, rows * PASSES, quantized)
    tiles = count * -(-height // tile[0]) * -(-width // tile[1])
    product = channels * padded(filters) / LANES / 2  # two multiply-adds a cycle
    direct = count * height * -(-width // rows) * rows * window.size[0] * window.size[1] * product
    transforms = tiles * (padded(channels) + padded(filters)) / LANES * _TILE_TRANSFORM
    winograd = scheme.points * (max(tiles, rows / 2) * product + transforms + 2 * product * _FILTER_TRANSFORM)
    return scheme if quantized or winograd < direct else None


def _tile(window: Window) -> tuple[int, int] | None:
    """The outputs in a Winograd tile, or `None` if the method does not suit the window.

    About four a side is best: larger tiles lose in transforms and cache what they save in products.
    Rounding errors stay near 1e-5 with up to 8×8 points, or 10 along a single axis.
    """
    size, most = window.size, 10 if 1 in window.size else 8
    if window.dilation != (1, 1):
        return None
    if window.stride == (2, 2) and set(size) <= {3, 4}:
        return 3, 3
    if window.stride != (1, 1) or not 1 < max(size) < most:
        return None
    down, across = (1 if taps == 1 else min((taps + 4) // 2 * 2, most) - taps + 1 for taps in size)
    return down, across
