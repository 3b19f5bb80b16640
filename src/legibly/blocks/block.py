"""A block is two functions: what it computes, and how derivatives pass back through it."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, SupportsIndex

from legibly.arrays import Array, Shape, describe_shape
from legibly.errors import InputError
from legibly.kernels.images import Window


class Geometry(NamedTuple):
    """The shape of a block's output, and which input pixels each output pixel reads.

    Args:
        shape: Of the output, N×H×W×C.
        window: The input pixels that each output pixel reads. By default, only the one at its own place.
        upscale: The factor by which the block enlarges. Output pixel p reads `window` at p // upscale.

    >>> square = Block("square", lambda x: x**2, lambda x, dy: 2 * x * dy, lambda shape: Geometry(shape))
    >>> square.geometry((1, 8, 8, 1)).shape
    (1, 8, 8, 1)
    """

    shape: Shape
    window: Window = Window((1, 1))
    upscale: int = 1


@dataclass(frozen=True)
class Block:
    """A kind of layer. Its arguments are the layer's inputs and then any weights.

    Args:
        name: What tables and model files call it.
        forward: `y = forward(*arguments, **options)`.
        backward: `backward(*arguments, dy, **options)` returns the derivative of ⟨dy, y⟩ = Σ dy · y with
            respect to each argument: one array, or a tuple. It may leave out the last ones, such as that
            of a loss's label.
        geometry: `geometry(*shapes, **options)` returns a `Geometry`. A block without one may read anywhere
            in the batch, so a network with such a block is never cut into tiles.

    >>> square = Block("square", lambda x: x**2, lambda x, dy: 2 * x * dy)
    >>> square.forward(3.0), square.backward(3.0, 1.0)
    (9.0, 6.0)
    """

    name: str
    forward: Callable[..., Any]
    backward: Callable[..., Any]
    geometry: Callable[..., Geometry] | None = None

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        """Built-in blocks are recognised by identity, so a copy of one is the block itself."""
        from legibly.blocks import BUILT_IN  # which imports this module

        if BUILT_IN.get(self.name) is self:
            return pkgutil.resolve_name, (f"legibly.blocks:{self.name.upper()}",)
        return super().__reduce_ex__(protocol)

    def derivatives(self, arguments: list[Array], dy: Array, options: dict[str, Any]) -> list[Array]:
        """The result of `backward`, as a list whose shapes have been checked."""
        result = self.backward(*arguments, dy, **options)
        derivatives = list(result) if isinstance(result, tuple | list) else [result]
        if len(derivatives) > len(arguments):
            raise InputError(
                f"The backward function of {self.name} returns more derivatives than it has arguments."
            )
        for argument, derivative in zip(arguments, derivatives, strict=False):
            shape = getattr(derivative, "shape", None)
            if argument is not None and shape != argument.shape:
                found = repr(derivative) if shape is None else f"a derivative of {describe_shape(shape)}"
                raise InputError(
                    f"The backward function of {self.name} returns {found} "
                    f"for an argument of {describe_shape(argument.shape)}."
                )
        return derivatives
