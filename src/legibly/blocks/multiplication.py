"""The product of two tensors of one shape, element by element, as in a gate: y = a · b."""

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_shape
from legibly.errors import InputError


def multiply(a: Array, b: Array) -> Array:
    """Multiply element by element.

    Args:
        a, b: Arrays of one shape and floating-point type.

    Returns:
        Their product, in that shape.

    >>> import numpy as np
    >>> multiply(np.array([2.0, 3.0]), np.array([0.0, 1.0]))
    array([0., 3.])
    """
    require_floats(a=a, b=b)
    _geometry(a.shape, b.shape)
    return a * b


def multiply_backward(a: Array, b: Array, dy: Array) -> tuple[Array, Array]:
    """Each receives `dy` times the other.

    Args:
        a, b: As given to `multiply`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        (da, db), each in the shape of the inputs.

    >>> import numpy as np
    >>> multiply_backward(np.array([2.0]), np.array([3.0]), np.ones(1))
    (array([3.]), array([2.]))
    """
    require_floats(a=a, b=b, dy=dy)
    require_shape("dy", dy, _geometry(a.shape, b.shape).shape)
    return dy * b, dy * a


def _geometry(a: Shape, b: Shape) -> Geometry:
    if a != b:
        raise InputError(f"A product needs equal shapes, not {describe_shape(a)} and {describe_shape(b)}.")
    return Geometry(a)


MULTIPLY = Block("multiply", multiply, multiply_backward, _geometry)
