"""Checks on the arguments of blocks. Each raises an `InputError` that names the argument."""

import numpy as np

from legibly.arrays import Array, Shape, describe_shape
from legibly.errors import InputError, NotFiniteError

_FLOATS = np.dtype(np.float32), np.dtype(np.float64)


def require_floats(**arrays: Array) -> None:
    """All are NumPy arrays, and all float32 or all float64."""
    first, reference = next(iter(arrays.items()))
    for name, array in arrays.items():
        if not isinstance(array, np.ndarray):
            raise InputError(f"{name} must be a NumPy array, not a {type(array).__name__}.")
        if array.dtype not in _FLOATS:
            raise InputError(f"{name} must be float32 or float64, not {array.dtype}.")
        if array.dtype != reference.dtype:
            raise InputError(f"{name} is {array.dtype} but {first} is {reference.dtype}: give both one type.")


def require_images(**arrays: Array) -> None:
    """All are batches of images of one floating-point type."""
    require_floats(**arrays)
    for name, array in arrays.items():
        if array.ndim != 4 or array.size == 0:
            raise InputError(
                f"{name} must be N×H×W×C and not empty, but it is {describe_shape(array.shape)}."
            )


def require_shape(name: str, array: Array, shape: Shape) -> None:
    if tuple(array.shape) != shape:
        raise InputError(f"{name} must be {describe_shape(shape)}, but it is {describe_shape(array.shape)}.")


def require_finite(**arrays: Array) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise NotFiniteError(f"{name} contains NaN or infinity.")
