"""An order of work in which each tensor needs only its latest rows, which then stay in cache.

Instead of finishing one layer before the next begins, each makes a band of a few rows, just before the
next needs it. This is also known as line buffering, or depth-first execution.
"""

from collections import defaultdict
from typing import NamedTuple

from legibly.blocks import CONV_TRANSPOSE, PAD_BORDER, Geometry
from legibly.network.engine.plan import FusedStep
from legibly.network.graph import Network
from legibly.network.layers import INPUT


class Schedule(NamedTuple):
    """The order of the bands, and the memory that it needs."""

    bands: list[tuple[str, int, int]]  # in order: the step, and the rows that it makes
    rows: dict[str, int]  # how many rows of each tensor must be held at once


def can_run_in_bands(network: Network) -> bool:
    """A transposed convolution's calls each write every other row, so they cannot be cut into bands."""
    return all(layer.block is not CONV_TRANSPOSE for layer in network)


def schedule(steps: list[FusedStep], geometry_of: dict[str, Geometry], heights: dict[str, int]) -> Schedule:
    """Make the output band by band, and each band's input just before. `heights` are those of the bands."""
    producers = {step.name: step for step in steps}
    readers: dict[str, list[FusedStep]] = defaultdict(list)
    for step in steps:
        for name in step.sources:
            readers[name].append(step)
    total = {name: geometry.shape[1] for name, geometry in geometry_of.items()}
    made = dict.fromkeys(producers, 0) | {INPUT: total[INPUT]}
    result = Schedule([], dict.fromkeys(producers, 1))

    def reads(step: FusedStep, source: str, top: int, bottom: int) -> tuple[int, int]:
        """The rows of `source` that rows top..bottom of a step read."""
        if source not in step.inputs:
            return top, bottom
        _, window, upscale = geometry_of[step.layer.name]
        first = top // upscale * window.stride[0] - window.offset[0]
        end = (bottom - 1) // upscale * window.stride[0] - window.offset[0] + window.span()[0]
        if bottom == total[step.name]:  # a partly filled Winograd tile reads rows that a stride leaves over
            end = total[source]
        if step.layer.block is PAD_BORDER:  # a border reflects rows from further inside
            border = total[step.name] - total[source]
            first, end = first - 2 * border, end + 2 * border
        return (min(first, top), max(end, bottom)) if source == step.addend else (first, end)

    # A stack of (tensor, rows wanted). A band whose input is missing puts that input on top.
    wanted = [(steps[-1].name, total[steps[-1].name])]
    while wanted:
        name, rows = wanted[-1]
        top = made[name]
        if top >= min(rows, total[name]):
            wanted.pop()
            continue
        step, bottom = producers[name], min(top + heights[name], total[name])
        needs = ((source, min(reads(step, source, top, bottom)[1], total[source])) for source in step.sources)
        if missing := [(source, end) for source, end in needs if made[source] < end]:
            wanted += missing
            continue
        oldest = min((reads(r, name, made[r.name], total[r.name])[0] for r in readers[name]), default=0)
        result.rows[name] = max(result.rows[name], bottom - min(max(oldest, 0), top))
        result.bands.append((name, top, bottom))
        made[name] = bottom
    return result
