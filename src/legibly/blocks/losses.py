"""Losses: how far a prediction `x` is from its label `r`, both N×H×W×C.

A loss is a block whose output is one number: the sum over the batch, divided by H·W. Its backward
function takes a number `p` in place of `dy`, and returns the derivative of p · loss for `x` alone.
These use only what NumPy and PyTorch have in common, so the same code runs on a GPU.
"""

from typing import Any

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_floats
from legibly.errors import InputError

TYPICAL_ERROR = 0.055
_LEAST_SQUARED_ERROR = 2e-5  # about one grey level, squared. At 0 the root has no derivative


def l2_loss(x: Array, r: Array) -> Array:
    """The squared error, Σ (x − r)² / (H·W).

    Args:
        x: The prediction, N×H×W×C.
        r: The label, in the same shape.

    Returns:
        One number.

    >>> import numpy as np
    >>> x, r = np.full((1, 2, 2, 1), 3.0), np.zeros((1, 2, 2, 1))
    >>> float(l2_loss(x, r))
    9.0
    """
    area = _area(x, r)
    return ((x - r) ** 2).sum() / area


def l2_loss_backward(x: Array, r: Array, p: Array | float = 1) -> Array:
    """2 p (x − r) / (H·W)

    Args:
        x, r: As given to the loss.
        p: A factor on the loss.

    Returns:
        The derivative of p · loss with respect to `x`, N×H×W×C.

    >>> import numpy as np
    >>> x, r = np.full((1, 2, 2, 1), 3.0), np.zeros((1, 2, 2, 1))
    >>> l2_loss_backward(x, r).ravel()
    array([1.5, 1.5, 1.5, 1.5])
    """
    area = _area(x, r)
    return (x - r) * (2 * p / area)


def l1_loss(x: Array, r: Array) -> Array:
    """The absolute error, Σ abs(x − r) / (H·W).

    Args:
        x: The prediction, N×H×W×C.
        r: The label, in the same shape.

    Returns:
        One number.

    >>> import numpy as np
    >>> x, r = np.full((1, 2, 2, 1), 3.0), np.zeros((1, 2, 2, 1))
    >>> float(l1_loss(x, r))
    3.0
    """
    area = _area(x, r)
    return abs(x - r).sum() / area


def l1_loss_backward(x: Array, r: Array, p: Array | float = 1) -> Array:
    """p sign(x − r) / (H·W). Where x = r there is no derivative, and this gives 0.

    Args:
        x, r: As given to the loss.
        p: A factor on the loss.

    Returns:
        The derivative of p · loss with respect to `x`, N×H×W×C.

    >>> import numpy as np
    >>> x, r = np.full((1, 2, 2, 1), 3.0), np.zeros((1, 2, 2, 1))
    >>> l1_loss_backward(x, r).ravel()
    array([0.25, 0.25, 0.25, 0.25])
    """
    area = _area(x, r)
    return _namespace(x).sign(x - r) * (p / area)


def rms_loss(x: Array, r: Array) -> Array:
    """The root mean square error: 2 e Σ √(mean (x − r)²), with a root for each image and channel.

    Easy and hard images then count alike, where the L2 loss attends mostly to the hardest. The constant e
    is a typical error, at which both losses have the same derivative.

    Args:
        x, r: The prediction and its label, both N×H×W×C.

    Returns:
        One number, summed over the images and channels.

    >>> import numpy as np
    >>> round(rms_loss(np.full((1, 1, 1, 1), 3.0), np.ones((1, 1, 1, 1))).item(), 3)
    0.22
    """
    return 2 * TYPICAL_ERROR * _root_mean_square(x, r).sum()


def rms_loss_backward(x: Array, r: Array, p: Array | float = 1) -> Array:
    """2 e p (x − r) / (H·W · √(mean (x − r)²))

    Args:
        x, r: As given to `rms_loss`.
        p: The number that stands for `dy`, since the output is one number.

    Returns:
        The derivative of p · loss with respect to `x`, in the shape of `x`.

    >>> import numpy as np
    >>> round(rms_loss_backward(np.full((1, 1, 1, 1), 3.0), np.ones((1, 1, 1, 1))).item(), 3)
    0.11
    """
    scale = 2 * TYPICAL_ERROR * p / (_area(x, r) * _root_mean_square(x, r))
    return (x - r) * scale


def cross_entropy_loss(x: Array, r: Array) -> Array:
    """−Σ (r log s + (1 − r) log(1 − s)) / (H·W), for labels `r` in 0..1 and s = sigmoid(x).

    It takes the logits `x`, and not the probabilities `s`, whose logarithms would overflow.

    Args:
        x, r: The prediction and its label, both N×H×W×C.

    Returns:
        One number, summed over the images and channels.

    >>> import numpy as np
    >>> round(cross_entropy_loss(np.full((1, 1, 1, 1), 0.0), np.ones((1, 1, 1, 1))).item(), 3)
    0.693
    """
    area, xp = _area(x, r), _namespace(x)
    return (x.clip(min=0) - r * x + xp.log1p(xp.exp(-abs(x)))).sum() / area


def cross_entropy_loss_backward(x: Array, r: Array, p: Array | float = 1) -> Array:
    """p (sigmoid(x) − r) / (H·W)

    Args:
        x, r: As given to `cross_entropy_loss`.
        p: The number that stands for `dy`, since the output is one number.

    Returns:
        The derivative of p · loss with respect to `x`, in the shape of `x`.

    >>> import numpy as np
    >>> round(cross_entropy_loss_backward(np.full((1, 1, 1, 1), 0.0), np.ones((1, 1, 1, 1))).item(), 3)
    -0.5
    """
    area = _area(x, r)
    return ((1 + _namespace(x).tanh(x / 2)) / 2 - r) * (p / area)


def _root_mean_square(x: Array, r: Array) -> Array:
    area = _area(x, r)
    return (((x - r) ** 2).sum(axis=(1, 2), keepdims=True) / area + _LEAST_SQUARED_ERROR) ** 0.5


def _namespace(x: Array) -> Any:
    """NumPy or PyTorch, whichever `x` belongs to."""
    from array_api_compat import array_namespace  # slow to import

    return array_namespace(x)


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
RMS_LOSS = Block("rms_loss", rms_loss, rms_loss_backward, _geometry)
CROSS_ENTROPY_LOSS = Block("cross_entropy_loss", cross_entropy_loss, cross_entropy_loss_backward, _geometry)
