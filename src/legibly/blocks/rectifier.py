"""Rectified linear unit: y = x where x is positive, and `leak` times x elsewhere."""

import math
from numbers import Real

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_shape
from legibly.errors import InputError


def relu(x: Array, leak: float = 0) -> Array:
    """Keep the positive part of every element.

    Args:
        x: A float32 or float64 array of any shape.
        leak: The slope for negative values. Above zero, it makes this a leaky ReLU.

    Returns:
        An array in the shape of `x`.

    >>> relu(np.array([-2.0, 3.0]), leak=0.1)
    array([-0.2,  3. ])
    """
    require_floats(x=x)
    _geometry(x.shape, leak)
    return np.where(x > 0, x, x * float(leak)) if leak else np.maximum(x, 0)


def relu_backward(x: Array, dy: Array, leak: float = 0) -> Array:
    """Pass `dy` on where `x` was positive.

    Args:
        x, leak: As given to `relu`.
        dy: The derivative of the loss with respect to the output, in the shape of `x`.

    Returns:
        The derivative of the loss with respect to `x`.

    >>> relu_backward(np.array([-2.0, 3.0]), np.array([5.0, 5.0]))
    array([0., 5.])
    """
    require_floats(x=x, dy=dy)
    require_shape("dy", dy, _geometry(x.shape, leak).shape)
    return np.where(x > 0, dy, dy * float(leak)) if leak else dy * (x > 0)


def _geometry(x: Shape, leak: float = 0) -> Geometry:
    if not (isinstance(leak, Real) and math.isfinite(leak)):
        raise InputError(f"leak must be a number, not {leak!r}.")
    return Geometry(x)


RELU = Block("relu", relu, relu_backward, _geometry)
