"""Sliding windows, which convolution and pooling share: strides, dilation and padding."""

from collections.abc import Iterator, Sequence

import numpy as np

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.kernels.images import Window

Sizes = int | Sequence[int]
LARGEST = 1024  # pixels, for a window, a stride, a dilation or padding


def expand(name: str, value: Sizes, count: int, least: int) -> tuple[int, ...]:
    """An option as `count` whole numbers, none below `least`. Errors call it `name`.

    One number is repeated. Where four are wanted, (rows, columns) becomes (top, bottom, left, right).
    """
    if type(value) is int and least <= value <= LARGEST:
        return (value,) * count
    if (
        type(value) is tuple
        and len(value) == count
        and all(type(n) is int and least <= n <= LARGEST for n in value)
    ):
        return value
    numbers = np.ravel(np.array(value, object)).tolist()
    if len(numbers) not in {1, min(2, count), count} or not all(
        np.issubdtype(type(n), np.integer) and least <= n <= LARGEST for n in numbers
    ):
        wanted = "a whole number" if count == 1 else f"one or {count} whole numbers"
        raise InputError(f"{name} must be {wanted} from {least} to {LARGEST}, not {value!r}.")
    return tuple(np.repeat(numbers, count // len(numbers)).tolist())


def slide(
    shape: Sequence[int], size: Sizes, stride: Sizes, pad: Sizes, dilation: Sizes = 1
) -> tuple[Window, tuple[int, int]]:
    """The window, and the height and width of the output that it makes of an N×H×W×C input."""
    top, bottom, left, right = expand("pad", pad, 4, 0)
    window = Window(
        expand("size", size, 2, 1),  # type: ignore[arg-type]
        expand("stride", stride, 2, 1),  # type: ignore[arg-type]
        expand("dilation", dilation, 2, 1),  # type: ignore[arg-type]
        (top, left),
    )
    height, width, span = shape[1] + top + bottom, shape[2] + left + right, window.span()
    if height < span[0] or width < span[1]:
        raise InputError(f"A {span[0]}×{span[1]} window does not fit in a padded image of {height}×{width}.")
    return window, ((height - span[0]) // window.stride[0] + 1, (width - span[1]) // window.stride[1] + 1)


def with_padding(x: Array, pad: Sizes, value: float = 0) -> tuple[Array, tuple[slice, ...]]:
    """A padded copy of `x`, and where `x` lies in it."""
    top, bottom, left, right = expand("pad", pad, 4, 0)
    padded = np.pad(x, [(0, 0), (top, bottom), (left, right), (0, 0)], constant_values=value)
    return padded, np.s_[:, top : top + x.shape[1], left : left + x.shape[2]]


def taps(window: Window, size: Sequence[int]) -> Iterator[tuple[tuple[int, ...], tuple[slice, ...]]]:
    """Each position (i, j) in the window, and the pixels of the padded input that it passes over."""
    for tap in np.ndindex(window.size):
        rows, columns = (
            slice(i * dilation, i * dilation + (count - 1) * stride + 1, stride)
            for i, dilation, stride, count in zip(tap, window.dilation, window.stride, size, strict=True)
        )
        yield tap, np.s_[:, rows, columns]
