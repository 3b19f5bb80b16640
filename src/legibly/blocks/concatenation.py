"""Concatenation: y has the channels of the first input, then those of the second, and so on."""

from collections.abc import Sequence

import numpy as np

from legibly.arrays import Array, Shape, describe_shape
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checks import require_images, require_shape
from legibly.errors import InputError


def concatenate(*inputs: Array) -> Array:
    """Join batches of equally large images along their channels.

    Args:
        *inputs: N×H×W×C images, which may differ in C.

    Returns:
        N×H×W images with the channels of all the inputs.

    >>> concatenate(np.ones((1, 4, 4, 2)), np.ones((1, 4, 4, 3))).shape
    (1, 4, 4, 5)
    """
    _checked(inputs)
    return np.concatenate(inputs, axis=3)


def concatenate_backward(*arguments: Array) -> tuple[Array, ...]:
    """Give each input its own channels of `dy`.

    Args:
        *arguments: The inputs of `concatenate`, and then `dy`, in the shape of its output.

    Returns:
        The derivative of the loss with respect to each input, in that input's shape.

    >>> a, b = np.ones((1, 8, 8, 1)), np.ones((1, 8, 8, 2))
    >>> [dx.shape for dx in concatenate_backward(a, b, np.ones((1, 8, 8, 3)))]
    [(1, 8, 8, 1), (1, 8, 8, 2)]
    """
    *inputs, dy = arguments
    require_images(dy=dy)
    require_shape("dy", dy, _checked(inputs).shape)
    return tuple(np.split(dy, np.cumsum([x.shape[3] for x in inputs[:-1]], dtype=int), axis=3))


def _checked(inputs: Sequence[Array]) -> Geometry:
    if not inputs:
        raise InputError("A concatenation needs at least one input.")
    require_images(**{f"input {number}": x for number, x in enumerate(inputs, start=1)})
    return _geometry(*(x.shape for x in inputs))


def _geometry(*shapes: Shape) -> Geometry:
    if len({shape[:3] for shape in shapes}) != 1:
        raise InputError(
            f"Only the channels may differ in a concatenation of {' and '.join(map(describe_shape, shapes))}."
        )
    return Geometry((*shapes[0][:3], sum(shape[3] for shape in shapes)))


CONCATENATE = Block("concatenate", concatenate, concatenate_backward, _geometry)
