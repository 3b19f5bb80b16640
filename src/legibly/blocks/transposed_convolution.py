"""Transposed convolution: each input pixel adds a weighted copy of the filters to a larger image.

    y[n, v·stride + i, u·stride + j, k] += x[n, v, u, c] w[i, j, c, k], starting from y = b[k]

`x` is N×H×W×C, `w` is H'×W'×C×K and `b` has K elements. `stride` is one number. `output_pad` adds
rows and columns below and to the right, and `pad`, written as for `conv`, then cuts a border off.
"""

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_images, require_shape
from legibly.blocks.convolution import require_filters_fit
from legibly.blocks.windows import Sizes, expand, taps, with_padding
from legibly.errors import InputError
from legibly.kernels.images import Window


def conv_transpose(
    x: Array, w: Array, b: Array, stride: int = 2, pad: Sizes = 0, output_pad: Sizes = 0
) -> Array:
    """Enlarge each image of `x` by about `stride`, with learnt filters.

    Args:
        x: N×H×W×C images.
        w: H'×W'×C×K filters.
        b: K biases.
        stride: The step in the output between neighbouring input pixels.
        pad: The border to cut off: one number, (rows, columns) or (top, bottom, left, right).
        output_pad: Rows and columns to add below and to the right, fewer than `stride`.

    Returns:
        N×H"×W"×K, where H" = (H − 1) · stride + H' + output_pad − top − bottom.

    >>> conv_transpose(np.ones((1, 8, 8, 1)), np.ones((4, 4, 1, 3)), np.zeros(3), stride=2, pad=1).shape
    (1, 16, 16, 3)
    """
    shape = _output_shape(x, w, b, stride, pad, output_pad)
    y, inside = with_padding(np.zeros(shape, x.dtype), pad)
    for tap, pixels in taps(Window(w.shape[:2], (stride, stride)), x.shape[1:3]):
        y[pixels] += x @ w[tap]
    return y[inside] + b


def conv_transpose_backward(
    x: Array, w: Array, b: Array, dy: Array, stride: int = 2, pad: Sizes = 0, output_pad: Sizes = 0
) -> tuple[Array, Array, Array]:
    """Return (dx, dw, db). Each tap gathers `dy` from the pixels that it wrote, as a convolution does.

    Args:
        x, w, b, stride, pad, output_pad: As given to `conv_transpose`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        The derivatives of the loss with respect to `x`, `w` and `b`, each in the shape of that argument.

    >>> x, w = np.ones((1, 4, 4, 1)), np.ones((2, 2, 1, 1))
    >>> conv_transpose_backward(x, w, np.zeros(1), np.ones((1, 8, 8, 1)))[2]
    array([64.])
    """
    require_images(x=x, dy=dy)
    require_shape("dy", dy, _output_shape(x, w, b, stride, pad, output_pad))
    padded, _ = with_padding(dy, pad)
    dx, dw = np.zeros_like(x), np.empty_like(w)
    for tap, pixels in taps(Window(w.shape[:2], (stride, stride)), x.shape[1:3]):
        dx += padded[pixels] @ w[tap].T
        dw[tap] = np.tensordot(x, padded[pixels], axes=([0, 1, 2], [0, 1, 2]))
    return dx, dw, dy.sum(axis=(0, 1, 2))


def _output_shape(x: Array, w: Array, b: Array, stride: int, pad: Sizes, output_pad: Sizes) -> Shape:
    require_images(x=x)
    require_floats(x=x, w=w, b=b)
    return _geometry(x.shape, w.shape, b.shape, stride, pad, output_pad).shape


def _geometry(
    x: Shape, w: Shape, b: Shape, stride: int = 2, pad: Sizes = 0, output_pad: Sizes = 0
) -> Geometry:
    require_filters_fit(x, w, b)
    (stride,) = expand("stride", stride, 1, 1)
    before, after = np.reshape(expand("pad", pad, 4, 0), (2, 2)).T
    extra, filter_size = np.array(expand("output_pad", output_pad, 2, 0)), np.array(w[:2])
    size = (np.array(x[1:3]) - 1) * stride + filter_size + extra - before - after
    if size.min() < 1 or extra.max() >= stride:
        raise InputError("pad must leave some of the image, and output_pad must be below the stride.")
    # Output pixel p depends on the input pixels from p // stride − back to p // stride + ahead.
    back, ahead = np.maximum((filter_size - 1 - before) // stride, 0), -(-before // stride)
    window = Window(tuple((back + 1 + ahead).tolist()), offset=tuple(back.tolist()))
    return Geometry((x[0], *size.tolist(), w[3]), window, stride)


CONV_TRANSPOSE = Block("conv_transpose", conv_transpose, conv_transpose_backward, _geometry)
