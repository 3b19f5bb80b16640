"""Which method is quickest for a convolution, by a rough count of processor cycles."""

import functools
import itertools

from legibly.kernels.images import Window
from legibly.kernels.target import LANES, padded, register_block
from legibly.kernels.winograd import Scheme
import os

# Cycles for one vector at one point of a transform, fitted to timings.
_TILE_TRANSFORM = 2.5
_FILTER_TRANSFORM = 4.0


def is_thin(channels: int, filters: int) -> bool:
    """Whether vectors are better spent along the channels than along the filters."""
    return filters <= LANES // 4 and channels > filters


@functools.lru_cache(1024)
def winograd_scheme(
    window: Window, channels: int, filters: int, size: tuple[int, int, int], gradient: bool = False
) -> Scheme | None:
    """The best scheme for N×H×W outputs, or `None` if the direct method is quicker."""
    if window.stride != (1, 1) or window.dilation != (1, 1) or min(channels, filters) < 8:
        return None
    count, height, width = size
    rows = register_block(filters)[0]
    product = channels * padded(filters) / LANES / 2  # two multiply-adds a cycle
    best, least = None, count * height * -(-width // rows) * rows * window.size[0] * window.size[1] * product
    for tile in _tiles(window.size):
        scheme = Scheme(window, tile, channels, filters, _block(channels, filters, gradient))
        tiles = count * -(-height // tile[0]) * -(-width // tile[1])
        cycles = scheme.points * (
            -(-tiles // rows) * rows * product
            + tiles * (padded(channels) + padded(filters)) / LANES * _TILE_TRANSFORM
            + 2 * product * _FILTER_TRANSFORM
        )
        if cycles < least:
            best, least = scheme, cycles
    return best


def _tiles(size: tuple[int, int]) -> list[tuple[int, int]]:
    """The tiles whose rounding error stays far below 1e-4: up to 8×8 points, or 10 along one axis."""
    if os.environ.get("PTS"):
        return [tuple(1 if t == 1 else int(os.environ["PTS"]) - t + 1 for t in size)]
    candidates = (6, 8, 10) if 1 in size else (6, 8)
    tiles = [[1 if taps == 1 else points - taps + 1 for taps in size] for points in candidates]
    return [
        (h, w)
        for h, w in tiles
        if h * w > 1 and all(m > 1 or r == 1 for m, r in zip((h, w), size, strict=True))
    ]


def _block(channels: int, filters: int, gradient: bool) -> int:
    """Enough tiles to pay for fetching the filters, and few enough to stay in the second-level cache."""
    if os.environ.get("BLK"):
        return int(os.environ["BLK"])
    return 24
