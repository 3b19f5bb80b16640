"""Pooling: y[n, v, u, c] is the largest, or the mean, of x[n, ·, ·, c] in a window of `size`.

`stride` is the window's size unless given. Padding is never the largest value. In a mean it counts
as zeros, or with `count_padding=False` not at all.
"""

from typing import Any

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_images, require_shape
from legibly.blocks.windows import Sizes, expand, slide, taps, with_padding
from legibly.errors import InputError
from legibly.kernels.images import Window


def max_pool(x: Array, size: Sizes = 2, stride: Sizes | None = None, pad: Sizes = 0) -> Array:
    """The largest value under each position of the window.

    Args:
        x: N×H×W×C images.
        size: The window: one number or (rows, columns).
        stride: The step between windows. By default `size`.
        pad: As for `conv`, and smaller than the window.

    Returns:
        N×H"×W"×C. With the defaults, half the height and width, rounded down.

    >>> max_pool(np.arange(4.0).reshape(1, 2, 2, 1)).item()
    3.0
    """
    require_images(x=x)
    shape, window, _ = _geometry(x.shape, size, stride, pad)
    padded, _ = with_padding(x, pad, -np.inf)
    y = np.full(shape, -np.inf, x.dtype)
    for _, pixels in taps(window, shape[1:3]):
        np.maximum(y, padded[pixels], out=y)
    return y


def max_pool_backward(
    x: Array, dy: Array, size: Sizes = 2, stride: Sizes | None = None, pad: Sizes = 0
) -> Array:
    """Hand each element of `dy` to the pixel that won its window: the first one, if several tie.

    Args:
        x, size, stride, pad: As given to `max_pool`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> max_pool_backward(np.arange(4.0).reshape(1, 2, 2, 1), np.ones((1, 1, 1, 1))).ravel()
    array([0., 0., 0., 1.])
    """
    require_images(x=x, dy=dy)
    shape, window, _ = _geometry(x.shape, size, stride, pad)
    require_shape("dy", dy, shape)
    y = max_pool(x, size, stride, pad)
    padded, inside = with_padding(x, pad, -np.inf)
    dx, unclaimed = np.zeros_like(padded), np.ones(shape, bool)
    for _, pixels in taps(window, shape[1:3]):
        won = unclaimed & (padded[pixels] == y)
        dx[pixels] += dy * won
        unclaimed &= ~won
    return dx[inside]


def average_pool(
    x: Array, size: Sizes = 2, stride: Sizes | None = None, pad: Sizes = 0, count_padding: bool = True
) -> Array:
    """The mean of the values under each position of the window.

    Args:
        x, size, stride, pad: As for `max_pool`.
        count_padding: Whether the padding counts as zeros, or is left out of the mean.

    Returns:
        N×H"×W"×C, as for `max_pool`.

    >>> average_pool(np.arange(4.0).reshape(1, 2, 2, 1)).item()
    1.5
    """
    require_images(x=x)
    shape, window, _ = _geometry(x.shape, size, stride, pad)
    padded, _ = with_padding(x, pad)
    total = sum(padded[pixels] for _, pixels in taps(window, shape[1:3]))
    return total / _counts(x, window, shape, pad, count_padding)


def average_pool_backward(
    x: Array,
    dy: Array,
    size: Sizes = 2,
    stride: Sizes | None = None,
    pad: Sizes = 0,
    count_padding: bool = True,
) -> Array:
    """Share each element of `dy` out equally among the pixels of its window.

    Args:
        x, size, stride, pad, count_padding: As given to `average_pool`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> average_pool_backward(np.ones((1, 2, 2, 1)), np.ones((1, 1, 1, 1))).ravel()
    array([0.25, 0.25, 0.25, 0.25])
    """
    require_images(x=x, dy=dy)
    shape, window, _ = _geometry(x.shape, size, stride, pad)
    require_shape("dy", dy, shape)
    share = dy / _counts(x, window, shape, pad, count_padding)
    dx, inside = with_padding(np.zeros_like(x), pad)
    for _, pixels in taps(window, shape[1:3]):
        dx[pixels] += share
    return dx[inside]


def _counts(x: Array, window: Window, shape: Shape, pad: Sizes, count_padding: bool) -> Array:
    """How many values each mean is taken over."""
    counted, _ = with_padding(np.ones_like(x[:1, :, :, :1]), pad, float(count_padding))
    return np.sum([counted[pixels] for _, pixels in taps(window, shape[1:3])], axis=0)


def _average_geometry(x: Shape, count_padding: bool = True, **window: Any) -> Geometry:
    return _geometry(x, **window)


def _geometry(x: Shape, size: Sizes = 2, stride: Sizes | None = None, pad: Sizes = 0) -> Geometry:
    window, output = slide(x, size, size if stride is None else stride, pad)
    if (np.array(expand("pad", pad, 4, 0)) >= np.repeat(window.size, 2)).any():
        raise InputError(f"pad must be smaller than the window, not {pad!r}.")
    return Geometry((x[0], *output, x[3]), window)


MAX_POOL = Block("max_pool", max_pool, max_pool_backward, _geometry)
AVERAGE_POOL = Block("average_pool", average_pool, average_pool_backward, _average_geometry)
