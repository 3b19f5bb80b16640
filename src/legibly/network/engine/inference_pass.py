"""A network's forward pass, compiled for one shape of input."""

import functools

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks import CONV, Geometry
from legibly.kernels.convolution import band_height
from legibly.kernels.images import Image
from legibly.kernels.program import Call, Program, aligned
from legibly.network.engine.kernel_calls import forward_calls
from legibly.network.engine.plan import Step, plan
from legibly.network.engine.row_schedule import schedule
from legibly.network.geometry import geometries
from legibly.network.graph import Network
from legibly.network.layers import INPUT

Prepared = dict[tuple[str, Shape], Array]  # filters in the form that a kernel reads


class Inference:
    """Fill `input`, call `run`, and read `output`. The weights must not change."""

    def __init__(self, network: Network, shape: Shape, threads: int, prepared: Prepared) -> None:
        steps, found = plan(network), geometries(network, shape)
        rolling = None
        if shape[0] == 1:
            rolling = schedule(steps, found, {step.name: _band(step, found, threads) for step in steps})

        images = {}
        for name in INPUT, *(step.name for step in steps):
            count, height, width, channels = found[name].shape
            if name in (INPUT, network.output):
                images[name] = Image.of(aligned(count, height, width, channels))
            else:
                rows = min(1 << (rolling.rows[name] - 1).bit_length(), height) if rolling else height
                images[name] = Image.spaced(count, rows, width, channels, height)
        self.input: Array = images[INPUT].data.value
        self.output: Array = images[network.output].data.value

        fresh: Prepared = {}

        def allocate(step: Step, *size: int) -> np.ndarray:
            key = step.name, size
            return prepared[key] if key in prepared else fresh.setdefault(key, aligned(*size))

        preparation, self._program = Program(threads), Program(threads)
        calls: dict[str, list[Call]] = {}
        for step in steps:
            count, window = len(fresh), found[step.layer.name].window
            prepare, calls[step.name] = forward_calls(step, window, images, functools.partial(allocate, step))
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

    def run(self) -> None:
        self._program.run()


def _band(step: Step, found: dict[str, Geometry], threads: int) -> int:
    shape, window, _ = found[step.layer.name]
    channels = step.layer.weights["filters"].shape[2] if step.layer.block is CONV else 0
    return band_height(window, channels, shape, threads)
