"""Clipping, or clamping: y = min(max(x, low), high). A limit of `None` is no limit."""

import math
from numbers import Real

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_shape
from legibly.errors import InputError


def clip(x: Array, low: float | None = 0, high: float | None = 1) -> Array:
    """Bring every element into low..high.

    Args:
        x: A float32 or float64 array of any shape.
        low, high: The limits. One of them may be `None`.

    Returns:
        An array in the shape of `x`.

    >>> clip(np.array([-1, 0.5, 2]))
    array([0. , 0.5, 1. ])
    """
    require_floats(x=x)
    _geometry(x.shape, low, high)
    return np.clip(x, low, high, dtype=x.dtype)


def clip_backward(x: Array, dy: Array, low: float | None = 0, high: float | None = 1) -> Array:
    """Pass `dy` on where `x` was left as it is.

    Args:
        x, low, high: As given to `clip`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> clip_backward(np.array([-1.0, 0.5, 2.0]), np.ones(3))
    array([0., 1., 0.])
    """
    require_floats(x=x, dy=dy)
    require_shape("dy", dy, x.shape)
    return dy * (clip(x, low, high) == x)


def _geometry(x: Shape, low: float | None = 0, high: float | None = 1) -> Geometry:
    limits = [limit for limit in (low, high) if limit is not None]
    numbers = all(isinstance(limit, Real) and math.isfinite(limit) for limit in limits)
    if not limits or not numbers or limits != sorted(limits):
        raise InputError(
            f"low and high must be numbers in that order, or one None, not {low!r} and {high!r}."
        )
    return Geometry(x)


CLIP = Block("clip", clip, clip_backward, _geometry)
