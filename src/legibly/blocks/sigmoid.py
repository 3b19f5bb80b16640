"""S-shaped activations: the sigmoid, which gives values in 0..1, and tanh, which gives them in −1..1."""

import numpy as np

from legibly.arrays import Array
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_shape


def sigmoid(x: Array) -> Array:
    """y = 1 / (1 + e⁻ˣ), computed through tanh, which cannot overflow.

    Args:
        x: A float32 or float64 array of any shape.

    Returns:
        Values in 0..1, in the shape of `x`.

    >>> sigmoid(np.zeros(1))
    array([0.5])
    """
    require_floats(x=x)
    return (1 + np.tanh(x / 2)) / 2


def sigmoid_backward(x: Array, dy: Array) -> Array:
    """dx = dy · y · (1 − y)

    Args:
        x: As given to `sigmoid`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> sigmoid_backward(np.zeros(1), np.ones(1))
    array([0.25])
    """
    require_floats(x=x, dy=dy)
    require_shape("dy", dy, x.shape)
    y = sigmoid(x)
    return dy * y * (1 - y)


def tanh(x: Array) -> Array:
    """y = (eˣ − e⁻ˣ) / (eˣ + e⁻ˣ)

    Args:
        x: A float32 or float64 array of any shape.

    Returns:
        Values in −1..1, in the shape of `x`.

    >>> tanh(np.array([0.0, 100.0]))
    array([0., 1.])
    """
    require_floats(x=x)
    return np.tanh(x)


def tanh_backward(x: Array, dy: Array) -> Array:
    """dx = dy · (1 − y²)

    Args:
        x: As given to `tanh`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> tanh_backward(np.zeros(1), np.ones(1))
    array([1.])
    """
    require_floats(x=x, dy=dy)
    require_shape("dy", dy, x.shape)
    return dy * (1 - np.tanh(x) ** 2)


SIGMOID = Block("sigmoid", sigmoid, sigmoid_backward, Geometry)
TANH = Block("tanh", tanh, tanh_backward, Geometry)
