"""Convolution: y[n, v, u, k] = b[k] + Σ x[n, v + i, u + j, c] w[i, j, c, k], over i, j and c.

The filter is not flipped. `x` is N×H×W×C, `w` is H'×W'×C×K, `b` has K elements or is `None`, and
`y` is N×H"×W"×K. The backward pass returns the derivatives of ⟨dy, y⟩ with respect to x, w and b.

`stride` and `dilation` are one number or (down, across). `pad` adds zeros, and is one number,
(rows, columns) or (top, bottom, left, right).

A tap is one position (i, j) in the filter.

float64 follows the formula, one tap at a time. float32 goes to the compiled kernels, in which a
NaN would spread over a whole tile, so arguments that are not finite are refused.
"""

import numpy as np

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_finite, require_floats, require_images, require_shape
from legibly.blocks.windows import Sizes, slide, taps, with_padding
from legibly.errors import InputError
from legibly.kernels import eager
from legibly.kernels.images import Window


def conv(
    x: Array, w: Array, b: Array | None = None, stride: Sizes = 1, pad: Sizes = 0, dilation: Sizes = 1
) -> Array:
    """Filter each image of `x` with each filter of `w`.

    Args:
        x: N×H×W×C images.
        w: H'×W'×C×K filters.
        b: K biases, or `None`.
        stride: The step between output pixels: one number or (down, across).
        pad: Zeros round each image: one number, (rows, columns) or (top, bottom, left, right).
        dilation: The step between a filter's taps: one number or (down, across).

    Returns:
        N×H"×W"×K. Without stride or dilation, H" = H + top + bottom − H' + 1.

    >>> conv(np.ones((1, 8, 8, 1)), np.ones((3, 3, 1, 4)), pad=1).shape
    (1, 8, 8, 4)
    """
    window, size = _checked(x, w, b, stride, pad, dilation)
    b = np.zeros(w.shape[3], x.dtype) if b is None else b
    if x.dtype == np.float32:
        y, is_finite = eager.forward(x, w, b, window, size)
        if not is_finite:  # only then is it worth a pass over the input
            require_finite(x=x, w=w, b=b)
        return y
    require_finite(x=x, w=w, b=b)
    padded, _ = with_padding(x, pad)
    y = np.zeros((len(x), *size, w.shape[3]))
    for tap, pixels in taps(window, size):
        y += padded[pixels] @ w[tap]
    return y + b


def conv_backward(
    x: Array, w: Array, b: Array | None, dy: Array, stride: Sizes = 1, pad: Sizes = 0, dilation: Sizes = 1
) -> tuple[Array, Array, Array]:
    """Return (dx, dw, db). Each tap hands `dy` back to the pixels that it read.

    Args:
        x, w, b, stride, pad, dilation: As given to `conv`.
        dy: The derivative of the loss with respect to the output, N×H"×W"×K.

    Returns:
        The derivatives of the loss with respect to `x`, `w` and `b`, each in the shape of that argument.

    >>> dx, dw, db = conv_backward(np.ones((1, 4, 4, 1)), np.ones((3, 3, 1, 1)), None, np.ones((1, 2, 2, 1)))
    >>> db
    array([4.])
    """
    window, size = _checked(x, w, b, stride, pad, dilation)
    require_images(x=x, dy=dy)
    require_shape("dy", dy, (len(x), *size, w.shape[3]))
    if x.dtype == np.float32:
        dx, dw, db = eager.backward(x, w, dy, window)
        if not (np.isfinite(dw).all() and np.isfinite(w).all()):  # dw shows any NaN in x or dy
            require_finite(x=x, w=w, dy=dy)
        return dx, dw, db
    require_finite(x=x, w=w, dy=dy)
    padded, inside = with_padding(x, pad)
    dx, dw = np.zeros_like(padded), np.empty_like(w)
    for tap, pixels in taps(window, size):
        dx[pixels] += dy @ w[tap].T
        dw[tap] = np.tensordot(padded[pixels], dy, axes=([0, 1, 2], [0, 1, 2]))
    return dx[inside], dw, dy.sum(axis=(0, 1, 2))


def _checked(
    x: Array, w: Array, b: Array | None, stride: Sizes, pad: Sizes, dilation: Sizes
) -> tuple[Window, tuple[int, int]]:
    """Check the arguments, and return the sliding window and the output's height and width."""
    require_images(x=x)
    require_floats(x=x, w=w, b=w if b is None else b)
    require_filters_fit(x.shape, w.shape, None if b is None else b.shape)
    return slide(x.shape, w.shape[:2], stride, pad, dilation)


def require_filters_fit(x: Shape, w: Shape, b: Shape | None) -> None:
    """Filters of shape `w` and biases of shape `b` suit an input of shape `x`."""
    if len(w) != 4 or 0 in w or w[2] != x[3]:
        raise InputError(
            f"The input has {x[3]} channels, so the filters must be H×W×{x[3]}×K, not {describe_shape(w)}."
        )
    if b is not None and b != w[3:]:
        raise InputError(f"{w[3]} filters need {w[3]} biases, not {describe_shape(b)}.")


def _geometry(
    x: Shape, w: Shape, b: Shape, stride: Sizes = 1, pad: Sizes = 0, dilation: Sizes = 1
) -> Geometry:
    require_filters_fit(x, w, b)
    window, size = slide(x, w[:2], stride, pad, dilation)
    return Geometry((x[0], *size, w[3]), window)


CONV = Block("conv", conv, conv_backward, _geometry)
