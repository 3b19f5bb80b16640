"""Parametric ReLU (PReLU): a leaky ReLU whose slopes for negative x are learnt.

`x` is N×H×W×C. `slopes` has C elements, or one that all channels share.
"""

import numpy as np

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats, require_images, require_shape
from legibly.errors import InputError


def prelu(x: Array, slopes: Array) -> Array:
    """y = x where x is positive, and the channel's slope times x elsewhere.

    Args:
        x: N×H×W×C images.
        slopes: C numbers, or one for all channels.

    Returns:
        An array in the shape of `x`.

    >>> prelu(np.full((1, 1, 1, 2), -1.0), np.array([0.1, 0.5])).ravel()
    array([-0.1, -0.5])
    """
    _check(x, slopes)
    return np.where(x > 0, x, x * slopes)


def prelu_backward(x: Array, slopes: Array, dy: Array) -> tuple[Array, Array]:
    """Return (dx, dslopes). A slope's derivative is the sum of dy · x over the negative x that it scaled.

    Args:
        x, slopes: As given to `prelu`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        The derivatives of the loss with respect to `x` and `slopes`, each in the shape of that argument.

    >>> dx, dslopes = prelu_backward(np.full((1, 1, 1, 1), -2.0), np.array([0.1]), np.ones((1, 1, 1, 1)))
    >>> dx.item(), dslopes.item()
    (0.1, -2.0)
    """
    _check(x, slopes)
    require_floats(x=x, dy=dy)
    require_shape("dy", dy, x.shape)
    dx = np.where(x > 0, dy, dy * slopes)
    dslopes = (dy * np.minimum(x, 0)).reshape(-1, slopes.size).sum(axis=0)
    return dx, dslopes


def _check(x: Array, slopes: Array) -> None:
    require_images(x=x)
    require_floats(x=x, slopes=slopes)
    _geometry(x.shape, slopes.shape)


def _geometry(x: Shape, slopes: Shape) -> Geometry:
    if slopes not in ((1,), x[3:]):
        raise InputError(f"{x[3]} channels need one slope or one each, not {describe_shape(slopes)}.")
    return Geometry(x)


PRELU = Block("prelu", prelu, prelu_backward, _geometry)
