"""Padding as a layer of its own, for borders of other than the zeros that `conv` adds.

`pad` is as for `conv`. Of a row a b c, padding by two on the left makes:

    zeros     0 0 a b c
    edge      a a a b c
    reflect   c b a b c
"""

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_images, require_shape
from legibly.blocks.windows import Sizes, expand, slide, with_padding
from legibly.errors import InputError


def pad_border(x: Array, pad: Sizes = 1, mode: str = "reflect") -> Array:
    """Add a border round each image.

    Args:
        x: N×H×W×C images.
        pad: One number, (rows, columns) or (top, bottom, left, right).
        mode: `"reflect"`, `"edge"` or `"zeros"`.

    Returns:
        N × (top + H + bottom) × (left + W + right) × C images.

    >>> pad_border(np.arange(3.0).reshape(1, 1, 3, 1), (0, 0, 2, 0)).ravel()
    array([2., 1., 0., 1., 2.])
    """
    require_images(x=x)
    _geometry(x.shape, pad, mode)
    if mode == "zeros":
        return with_padding(x, pad)[0]
    rows, columns = _sources(x.shape, pad, mode)
    return x[:, rows, columns]


def pad_border_backward(x: Array, dy: Array, pad: Sizes = 1, mode: str = "reflect") -> Array:
    """Each pixel receives the sum of `dy` over its copies.

    Args:
        x, pad, mode: As given to `pad_border`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> pad_border_backward(np.ones((1, 1, 1, 1)), np.ones((1, 3, 3, 1)), mode="edge").item()
    9.0
    """
    require_images(x=x, dy=dy)
    require_shape("dy", dy, _geometry(x.shape, pad, mode).shape)
    if mode == "zeros":
        return dy[with_padding(x, pad)[1]]
    rows, columns = _sources(x.shape, pad, mode)
    dx = np.zeros_like(x)
    np.add.at(dx, (np.arange(len(x))[:, None, None], rows, columns), dy)
    return dx


def _sources(x: Shape, pad: Sizes, mode: str) -> tuple[Array, Array]:
    """The row and the column of the input of which each output pixel is a copy."""
    top, bottom, left, right = expand("pad", pad, 4, 0)
    rows, columns = (
        np.pad(np.arange(side), amounts, "edge" if mode == "edge" else "reflect")
        for side, amounts in ((x[1], (top, bottom)), (x[2], (left, right)))
    )
    return rows[:, None], columns


def _geometry(x: Shape, pad: Sizes = 1, mode: str = "reflect") -> Geometry:
    if mode not in ("zeros", "edge", "reflect"):
        raise InputError(f"mode must be 'zeros', 'edge' or 'reflect', not {mode!r}.")
    window, size = slide(x, 1, 1, pad)
    return Geometry((x[0], *size, x[3]), window)


PAD_BORDER = Block("pad_border", pad_border, pad_border_backward, _geometry)
