"""Rectified linear unit: y = x where x is positive, and `leak` times x elsewhere."""

import numpy as np

from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import Array, require_floats, require_shape


def relu(x: Array, leak: float = 0) -> Array:
    """Keep the positive part of every element. A `leak` above zero makes it a leaky ReLU."""
    require_floats(x=x)
    return np.where(x > 0, x, x * float(leak)) if leak else np.maximum(x, 0)


def relu_backward(x: Array, dy: Array, leak: float = 0) -> Array:
    """Pass `dy` on where `x` was positive."""
    require_floats(x=x, dy=dy)
    require_shape("dy", dy, x.shape)
    return np.where(x > 0, dy, dy * float(leak)) if leak else dy * (x > 0)


RELU = Block("relu", relu, relu_backward, lambda x, leak=0: Geometry(x))
