"""Trading channels for resolution, by a `factor` f:

    deep[n, v, u, (i·f + j)·C + c] = wide[n, v·f + i, u·f + j, c]

This is ONNX's order of channels. Both directions only move values, so each is the other's backward.
"""

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_images, require_shape
from legibly.blocks.windows import expand
from legibly.errors import InputError
from legibly.kernels.images import Window


def depth_to_space(x: Array, factor: int = 2) -> Array:
    """Spread each pixel's channels over a square of pixels: a pixel shuffle.

    Args:
        x: N×H×W×f²C images.
        factor: f.

    Returns:
        N×fH×fW×C images.

    >>> import numpy as np
    >>> depth_to_space(np.arange(4.0).reshape(1, 1, 1, 4))[0, :, :, 0]
    array([[0., 1.],
           [2., 3.]])
    """
    require_images(x=x)
    shape = _depth_to_space_geometry(x.shape, factor).shape
    return x.reshape(*x.shape[:3], factor, -1).swapaxes(2, 3).reshape(shape)


def depth_to_space_backward(x: Array, dy: Array, factor: int = 2) -> Array:
    """Move each element of `dy` back to where its value came from.

    Args:
        x, factor: As given to `depth_to_space`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> import numpy as np
    >>> depth_to_space_backward(np.ones((1, 1, 1, 4)), np.arange(4.0).reshape(1, 2, 2, 1))
    array([[[[0., 1., 2., 3.]]]])
    """
    require_images(x=x, dy=dy)
    require_shape("dy", dy, _depth_to_space_geometry(x.shape, factor).shape)
    return space_to_depth(dy, factor)


def space_to_depth(x: Array, factor: int = 2) -> Array:
    """Gather each square of pixels into the channels of one.

    Args:
        x: N×fH×fW×C images.
        factor: f.

    Returns:
        N×H×W×f²C images.

    >>> import numpy as np
    >>> space_to_depth(np.ones((1, 4, 6, 1))).shape
    (1, 2, 3, 4)
    """
    require_images(x=x)
    n, height, width, channels = _space_to_depth_geometry(x.shape, factor).shape
    return x.reshape(n, height, factor, width, -1).swapaxes(2, 3).reshape(n, height, width, channels)


def space_to_depth_backward(x: Array, dy: Array, factor: int = 2) -> Array:
    """Move each element of `dy` back to where its value came from.

    Args:
        x, factor: As given to `space_to_depth`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> import numpy as np
    >>> space_to_depth_backward(np.ones((1, 8, 8, 1)), np.ones((1, 4, 4, 4))).shape
    (1, 8, 8, 1)
    """
    require_images(x=x, dy=dy)
    require_shape("dy", dy, _space_to_depth_geometry(x.shape, factor).shape)
    return depth_to_space(dy, factor)


def _depth_to_space_geometry(x: Shape, factor: int = 2) -> Geometry:
    (factor,) = expand("factor", factor, 1, 1)
    if x[3] % factor**2:
        raise InputError(f"Depth-to-space by {factor} needs a multiple of {factor**2} channels, not {x[3]}.")
    return Geometry((x[0], x[1] * factor, x[2] * factor, x[3] // factor**2), upscale=factor)


def _space_to_depth_geometry(x: Shape, factor: int = 2) -> Geometry:
    (factor,) = expand("factor", factor, 1, 1)
    if x[1] % factor or x[2] % factor:
        raise InputError(f"Space-to-depth by {factor} needs sides that {factor} divides, not {x[1]}×{x[2]}.")
    square = factor, factor
    return Geometry((x[0], x[1] // factor, x[2] // factor, x[3] * factor**2), Window(square, square))


DEPTH_TO_SPACE = Block("depth_to_space", depth_to_space, depth_to_space_backward, _depth_to_space_geometry)
SPACE_TO_DEPTH = Block("space_to_depth", space_to_depth, space_to_depth_backward, _space_to_depth_geometry)
