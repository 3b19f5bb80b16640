"""A network's forward pass, compiled for one shape of input."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks import CONV, Geometry
from legibly.kernels.convolution import band_height
from legibly.kernels.images import Image
from legibly.kernels.method_choice import winograd_scheme
from legibly.kernels.program import Call, Program, aligned
from legibly.kernels.quantization import in_range
from legibly.network.engine.plan import FusedStep, plan
from legibly.network.engine.row_schedule import can_run_in_bands, schedule
from legibly.network.geometry import geometries
from legibly.network.graph import Network
from legibly.network.layers import INPUT

# Filters as the kernels read them, by step, whether quantized, number within the step and shape.
PackedFilters = dict[tuple[str, bool, int, Shape], Array]


class InferencePass:
    """Fill `input`, call `run`, and read `output`. The weights must not change.

    All passes of a network share `packed`, so that its filters are rearranged only once.
    """

    def __init__(
        self, network: Network, shape: Shape, threads: int, quantize: bool, packed: PackedFilters
    ) -> None:
        steps, geometry_of = plan(network), geometries(network, shape)
        quantized = [step for step in steps if quantize and _can_quantize(step, geometry_of)]
        self._peaks = np.zeros(len(quantized), np.float32)
        peaks = {step.name: self._peaks[i : i + 1] for i, step in enumerate(quantized)}
        # A tensor is float16 only if a quantized convolution reads it, since that records its peak.
        float16_names = {step.inputs[0] for step in quantized}
        order = None
        if shape[0] == 1 and can_run_in_bands(network):
            order = schedule(
                steps,
                geometry_of,
                {step.name: _band_height(step, geometry_of, threads, quantize) for step in steps},
            )

        images = {}
        for name in INPUT, *(step.name for step in steps):
            count, height, width, channels = geometry_of[name].shape
            if name in (INPUT, network.output):
                images[name] = Image.of(aligned(count, height, width, channels))
            else:
                rows = min(1 << (order.rows[name] - 1).bit_length(), height) if order else height
                images[name] = Image.allocate(
                    count,
                    rows,
                    width,
                    channels,
                    height,
                    dtype=np.float16 if name in float16_names else np.float32,
                )
        self.input: Array = images[INPUT].data.value
        self.output: Array = images[network.output].data.value

        newly_packed: PackedFilters = {}

        def allocate(step: FusedStep, numbers: Iterator[int], *size: int) -> np.ndarray:
            key = step.name, step.name in peaks, next(numbers), size
            return packed[key] if key in packed else newly_packed.setdefault(key, aligned(*size))

        preparation, self._program = Program(threads), Program(threads)
        calls: dict[str, list[Call]] = {}
        for step in steps:
            count, allocator = len(newly_packed), functools.partial(allocate, step, itertools.count())
            layer_calls = step.calls(geometry_of, images, peak=peaks.get(step.name))
            prepare, calls[step.name] = layer_calls.forward(step.output(images), allocator)
            if len(newly_packed) > count:
                preparation.add(*prepare)
        preparation.run()
        packed.update(newly_packed)

        if order:
            for name, top, bottom in order.bands:
                for call in calls[name]:
                    self._program.add_rows(call, top, bottom)
        else:
            self._program.add(*(call for step in steps for call in calls[step.name]))

    def run(self) -> bool:
        """Make `output`, and return whether it is valid. It is not if values left the range of float16."""
        self._peaks.fill(0)
        self._program.run()
        return in_range(self._peaks)


def _can_quantize(step: FusedStep, geometry_of: dict[str, Geometry]) -> bool:
    if step.layer.block is not CONV:
        return False
    shape, window, _ = geometry_of[step.layer.name]
    scheme = winograd_scheme(window, geometry_of[step.inputs[0]].shape[3], shape[3], shape[:3], quantize=True)
    return bool(scheme and scheme.quantized)


def _band_height(step: FusedStep, geometry_of: dict[str, Geometry], threads: int, quantize: bool) -> int:
    shape, window, _ = geometry_of[step.layer.name]
    channels = step.layer.weights["filters"].shape[2] if step.layer.block is CONV else 0
    return band_height(window, channels, shape, threads, quantize)
