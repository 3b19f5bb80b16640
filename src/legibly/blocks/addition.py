"""Addition of two tensors of one shape, as in a skip connection: y = a + b."""

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_shape
from legibly.errors import InputError


def add(a: Array, b: Array) -> Array:
    """Add element by element.

    Args:
        a, b: Arrays of one shape and floating-point type.

    Returns:
        Their sum, in that shape.

    >>> import numpy as np
    >>> add(np.ones(2), np.ones(2))
    array([2., 2.])
    """
    require_floats(a=a, b=b)
    _geometry(a.shape, b.shape)
    return a + b


def add_backward(a: Array, b: Array, dy: Array) -> tuple[Array, Array]:
    """Both receive `dy` as it is.

    Args:
        a, b: As given to `add`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        (da, db), each in the shape of the inputs.

    >>> import numpy as np
    >>> add_backward(np.ones(1), np.ones(1), np.array([5.0]))
    (array([5.]), array([5.]))
    """
    require_floats(a=a, b=b, dy=dy)
    require_shape("dy", dy, _geometry(a.shape, b.shape).shape)
    return dy, dy


def _geometry(a: Shape, b: Shape) -> Geometry:
    if a != b:
        raise InputError(f"Only equal shapes can be added, not {describe_shape(a)} and {describe_shape(b)}.")
    return Geometry(a)


ADD = Block("add", add, add_backward, _geometry)
