"""The kernel calls that carry a step forward."""

from legibly.arrays import Array
from legibly.blocks import CONCATENATE, CONV
from legibly.kernels import moves
from legibly.kernels.convolution import Allocate, convolve
from legibly.kernels.images import Image, Output, Window
from legibly.kernels.program import Call
from legibly.kernels.values import Pointer
from legibly.network.engine.plan import FusedStep


def forward_calls(
    step: FusedStep, window: Window, images: dict[str, Image], allocate: Allocate, peak: Array | None = None
) -> tuple[list[Call], list[Call]]:
    """The calls that prepare the step's weights, and those that make its output.

    With a `peak`, a convolution is quantized: see `convolve`.
    """
    inputs = [images[name] for name in step.inputs]
    out = Output(images[step.name], addend=images[step.addend] if step.addend else None, leak=step.leak)
    if step.layer.block is CONV:
        filters, biases = step.layer.weights.values()
        prepare, apply = convolve(
            inputs[0], filters, out._replace(biases=Pointer(biases)), window, allocate, peak
        )
        return prepare, [apply]
    if step.layer.block is CONCATENATE:
        parts = out.image.split([x.channels for x in inputs])
        return [], [moves.copy(x, Output(part)) for x, part in zip(inputs, parts, strict=True)]
    return [], [moves.copy(inputs[0], out)]
