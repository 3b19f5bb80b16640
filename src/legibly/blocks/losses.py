"""Losses: how far a prediction `x` is from its label `r`, both N×H×W×C.

A loss is a block whose output is one number: the sum over the batch, divided by H·W. Its backward
function takes a number `p` in place of `dy`, and returns the derivative of p · loss for `x` alone.
These use only what NumPy and PyTorch have in common, so the same code runs on a GPU.
"""

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats
from legibly.errors import InputError


def l2_loss(x: Array, r: Array) -> Array:
    """Σ (x − r)² / (H·W)"""
    area = _area(x, r)
    return ((x - r) ** 2).sum() / area


def l2_loss_backward(x: Array, r: Array, p: Array | float = 1) -> Array:
    """2 p (x − r) / (H·W)"""
    area = _area(x, r)
    return (x - r) * (2 * p / area)


def l1_loss(x: Array, r: Array) -> Array:
    """Σ |x − r| / (H·W)"""
    area = _area(x, r)
    return abs(x - r).sum() / area


def l1_loss_backward(x: Array, r: Array, p: Array | float = 1) -> Array:
    """p sign(x − r) / (H·W). Where x = r there is no derivative, and this gives 0."""
    area = _area(x, r)
    from array_api_compat import array_namespace  # slow to import, and no other block needs it

    return array_namespace(x).sign(x - r) * (p / area)


def _area(x: Array, r: Array) -> int:
    if not hasattr(x, "is_floating_point"):  # PyTorch checks its own tensors
        require_floats(x=x)  # whole numbers would wrap round
        require_floats(r=r)
    _geometry(x.shape, r.shape)
    return x.shape[1] * x.shape[2]


def _geometry(x: Shape, r: Shape) -> Geometry:
    if len(x) != 4 or tuple(x) != tuple(r):
        raise InputError(
            f"Prediction and label must be the same N×H×W×C, not {describe_shape(x)} and {describe_shape(r)}."
        )
    return Geometry(())


L2_LOSS = Block("l2_loss", l2_loss, l2_loss_backward, _geometry)
L1_LOSS = Block("l1_loss", l1_loss, l1_loss_backward, _geometry)
