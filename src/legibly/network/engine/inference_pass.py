"""A network's forward pass, compiled for one shape of input."""

import functools

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks import CONV, Geometry
from legibly.kernels.choice import winograd_scheme
from legibly.kernels.convolution import band_height
from legibly.kernels.images import Image
from legibly.kernels.program import Call, Program, aligned
from legibly.kernels.quantization import in_range
from legibly.network.engine.kernel_calls import forward_calls
from legibly.network.engine.plan import FusedStep, plan
from legibly.network.engine.row_schedule import schedule
from legibly.network.geometry import geometries
from legibly.network.graph import Network
from legibly.network.layers import INPUT

Prepared = dict[tuple[str, bool, Shape], Array]  # filters in the form that a kernel reads


class InferencePass:
    """Fill `input`, call `run`, and read `output`. The weights must not change."""

    def __init__(
        self, network: Network, shape: Shape, threads: int, quantize: bool, prepared: Prepared
    ) -> None:
        steps, found = plan(network), geometries(network, shape)
        quantized = [step for step in steps if quantize and _can_quantize(step, found)]
        self._peaks = np.zeros(len(quantized), np.float32)
        peaks = {step.name: self._peaks[i : i + 1] for i, step in enumerate(quantized)}
        # Only what a quantized convolution reads is float16, because that checks the range of its input.
        halves = {step.inputs[0] for step in quantized}
        rolling = None
        if shape[0] == 1:
            rolling = schedule(
                steps, found, {step.name: _band(step, found, threads, quantize) for step in steps}
            )

        images = {}
        for name in INPUT, *(step.name for step in steps):
            count, height, width, channels = found[name].shape
            if name in (INPUT, network.output):
                images[name] = Image.of(aligned(count, height, width, channels))
            else:
                rows = min(1 << (rolling.rows[name] - 1).bit_length(), height) if rolling else height
                images[name] = Image.spaced(
                    count, rows, width, channels, height, dtype=np.float16 if name in halves else np.float32
                )
        self.input: Array = images[INPUT].data.value
        self.output: Array = images[network.output].data.value

        fresh: Prepared = {}

        def allocate(step: FusedStep, *size: int) -> np.ndarray:
            key = step.name, step.name in peaks, size
            return prepared[key] if key in prepared else fresh.setdefault(key, aligned(*size))

        preparation, self._program = Program(threads), Program(threads)
        calls: dict[str, list[Call]] = {}
        for step in steps:
            count, window = len(fresh), found[step.layer.name].window
            prepare, calls[step.name] = forward_calls(
                step, window, images, functools.partial(allocate, step), peaks.get(step.name)
            )
            if len(fresh) > count:
                preparation.add(*prepare)
        preparation.run()
        prepared.update(fresh)

        if rolling:
            for name, top, bottom in rolling.bands:
                for call in calls[name]:
                    self._program.add_rows(call, top, bottom)
        else:
            self._program.add(*(call for step in steps for call in calls[step.name]))

    def run(self) -> bool:
        """Make `output`. It is void, and this returns False, if values were out of the range of 16 bits."""
        self._peaks.fill(0)
        self._program.run()
        return in_range(self._peaks)


def _can_quantize(step: FusedStep, found: dict[str, Geometry]) -> bool:
    if step.layer.block is not CONV:
        return False
    shape, window, _ = found[step.layer.name]
    scheme = winograd_scheme(window, found[step.inputs[0]].shape[3], shape[3], shape[:3], quantize=True)
    return bool(scheme and scheme.quantized)


def _band(step: FusedStep, found: dict[str, Geometry], threads: int, quantize: bool) -> int:
    shape, window, _ = found[step.layer.name]
    channels = step.layer.weights["filters"].shape[2] if step.layer.block is CONV else 0
    return band_height(window, channels, shape, threads, quantize)
