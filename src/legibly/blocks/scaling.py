"""Scaling and shifting by constants, which are not learnt: y = scale · x + shift.

`x` is N×H×W×C. `scale` and `shift` are each one number, or one for each channel.
"""

from collections.abc import Sequence

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_images, require_shape
from legibly.errors import InputError

Constants = float | Sequence[float]


def scale_shift(x: Array, scale: Constants = 1, shift: Constants = 0) -> Array:
    """Multiply by `scale`, then add `shift`.

    Args:
        x: N×H×W×C images.
        scale, shift: Each is one number, or C numbers.

    Returns:
        An array in the shape of `x`.

    >>> scale_shift(np.ones((1, 1, 1, 2)), scale=255, shift=[-5, -55]).ravel()
    array([250., 200.])
    """
    require_images(x=x)
    _geometry(x.shape, scale, shift)
    return x * np.asarray(scale, x.dtype) + np.asarray(shift, x.dtype)


def scale_shift_backward(x: Array, dy: Array, scale: Constants = 1, shift: Constants = 0) -> Array:
    """dx = scale · dy

    Args:
        x, scale, shift: As given to `scale_shift`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> scale_shift_backward(np.ones((1, 1, 1, 1)), np.ones((1, 1, 1, 1)), scale=255).item()
    255.0
    """
    require_images(x=x, dy=dy)
    require_shape("dy", dy, _geometry(x.shape, scale, shift).shape)
    return dy * np.asarray(scale, x.dtype)


def _geometry(x: Shape, scale: Constants = 1, shift: Constants = 0) -> Geometry:
    for name, value in {"scale": np.asarray(scale), "shift": np.asarray(shift)}.items():
        if (
            value.dtype.kind not in "iuf"
            or value.shape not in ((), (1,), x[3:])
            or not np.isfinite(value).all()
        ):
            raise InputError(f"{name} must be one number, or one for each of the {x[3]} channels.")
    return Geometry(x)


SCALE_SHIFT = Block("scale_shift", scale_shift, scale_shift_backward, _geometry)
