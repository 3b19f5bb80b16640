"""Enlarging by interpolation, without weights: N×H×W×C to N×fH×fW×C, for a whole `factor` f.

`mode` is `nearest`, `bilinear` or `bicubic`, each as PyTorch's `interpolate` computes it.
Interpolation is linear: along each axis, y = M x for a sparse matrix M, and so dx = Mᵀ dy.

With `align_corners`, the first and last output pixels lie on the first and last input pixels. Where a
pixel is sampled then depends on the size of the whole image, so the image cannot be cut into tiles.
"""

from typing import Any

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_images, require_shape
from legibly.blocks.windows import expand
from legibly.errors import InputError
from legibly.kernels.images import Window

_RADIUS = {"nearest": 0, "bilinear": 1, "bicubic": 2}  # input pixels read on each side of a sample
CUBIC_COEFFICIENT = -0.75  # `a` in Keys' cubic convolution kernel


def upsample(x: Array, factor: int = 2, mode: str = "nearest", align_corners: bool = False) -> Array:
    """Interpolate down the rows, then across the columns.

    Args:
        x: N×H×W×C images.
        factor: f, a whole number.
        mode: `"nearest"`, `"bilinear"` or `"bicubic"`.
        align_corners: Put the first and last output pixels on the first and last input pixels.

    Returns:
        N×fH×fW×C images.

    >>> upsample(np.array([0.0, 4.0]).reshape(1, 1, 2, 1), 2, "bilinear")[0, 0, :, 0]
    array([0., 1., 3., 4.])
    """
    require_images(x=x)
    _geometry(x.shape, factor, mode, align_corners)
    for axis in 1, 2:
        x = _multiply_along(axis, interpolation_matrix(x.shape[axis], factor, mode, align_corners), x)
    return x


def upsample_backward(
    x: Array, dy: Array, factor: int = 2, mode: str = "nearest", align_corners: bool = False
) -> Array:
    """Hand `dy` back to the input pixels, in the proportions in which they were mixed.

    Args:
        x, factor, mode, align_corners: As given to `upsample`.
        dy: The derivative of the loss with respect to the output, in its shape.

    Returns:
        dx, the derivative of the loss with respect to `x`, in the shape of `x`.

    >>> upsample_backward(np.ones((1, 1, 1, 1)), np.ones((1, 2, 2, 1))).item()
    4.0
    """
    require_images(x=x, dy=dy)
    require_shape("dy", dy, _geometry(x.shape, factor, mode, align_corners).shape)
    for axis in 2, 1:
        dy = _multiply_along(axis, interpolation_matrix(x.shape[axis], factor, mode, align_corners).T, dy)
    return dy


def interpolation_matrix(
    size: int, factor: int = 2, mode: str = "nearest", align_corners: bool = False
) -> Any:
    """M[o, i] is the weight of input pixel i in output pixel o. Beyond the edge, the last pixel repeats."""
    from scipy.sparse import csr_array  # slow to import, and no other block needs it

    outputs = np.arange(size * factor)[:, None]
    if mode == "nearest":
        inputs, weights = outputs // factor, np.ones(outputs.shape)
    else:
        positions = (outputs + 0.5) / factor - 0.5
        if align_corners:
            positions = np.linspace(0, size - 1, size * factor)[:, None]
        inputs = np.floor(positions).astype(int) + np.arange(1 - _RADIUS[mode], 1 + _RADIUS[mode])
        distances = abs(positions - inputs)
        weights = 1 - distances if mode == "bilinear" else _cubic(distances)
    places = np.broadcast_to(outputs, inputs.shape).ravel(), inputs.clip(0, size - 1).ravel()
    return csr_array((weights.ravel(), places), shape=(size * factor, size))


def _cubic(d: Array) -> Array:
    """Keys' kernel, at distances from 0 to 2."""
    a = CUBIC_COEFFICIENT
    return np.where(d <= 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4))


def _multiply_along(axis: int, matrix: Any, x: Array) -> Array:
    moved = np.moveaxis(x, axis, 0)
    product = matrix.astype(x.dtype) @ moved.reshape(len(moved), -1)
    return np.moveaxis(product.reshape(-1, *moved.shape[1:]), 0, axis)


def _geometry(x: Shape, factor: int = 2, mode: str = "nearest", align_corners: bool = False) -> Geometry:
    (factor,) = expand("factor", factor, 1, 1)
    if mode not in _RADIUS:
        raise InputError(f"mode must be 'nearest', 'bilinear' or 'bicubic', not {mode!r}.")
    if align_corners and mode == "nearest":
        raise InputError("align_corners is for the modes 'bilinear' and 'bicubic'.")
    radius = _RADIUS[mode]
    window = Window((2 * radius + 1, 2 * radius + 1), offset=(radius, radius))
    return Geometry((x[0], x[1] * factor, x[2] * factor, x[3]), window, factor)


UPSAMPLE = Block("upsample", upsample, upsample_backward, _geometry)
