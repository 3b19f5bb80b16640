"""The names of the array types that the whole package uses."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


def describe_shape(shape: Shape) -> str:
    """A shape as error messages and tables print it, such as 1×64×64×3."""
    return "×".join(map(str, shape)) or "a single number"
