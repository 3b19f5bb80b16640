"""An order of work in which each tensor needs only its latest rows, which then stay in cache."""

from collections import defaultdict
from typing import NamedTuple

from legibly.blocks import Geometry
from legibly.network.engine.plan import FusedStep
from legibly.network.layers import INPUT


class Schedule(NamedTuple):
    bands: list[tuple[str, int, int]]  # in order: the step, and the rows that it makes
    rows: dict[str, int]  # how many rows of each tensor must be held at once


def schedule(steps: list[FusedStep], found: dict[str, Geometry], heights: dict[str, int]) -> Schedule:
    """Make the output band by band, and each band's input just before. `heights` are those of the bands."""
    makers = {step.name: step for step in steps}
    readers: dict[str, list[FusedStep]] = defaultdict(list)
    for step in steps:
        for name in step.sources:
            readers[name].append(step)
    total = {name: geometry.shape[1] for name, geometry in found.items()}
    made = dict.fromkeys(makers, 0) | {INPUT: total[INPUT]}
    result = Schedule([], dict.fromkeys(makers, 1))

    def reads(step: FusedStep, source: str, top: int, bottom: int) -> tuple[int, int]:
        """The rows of `source` that rows top..bottom of a step read."""
        if source not in step.inputs:
            return top, bottom
        _, window, upscale = found[step.layer.name]
        first = top // upscale * window.stride[0] - window.offset[0]
        end = (bottom - 1) // upscale * window.stride[0] - window.offset[0] + window.span()[0]
        if bottom == total[step.name]:  # a partly filled Winograd tile reads rows that a stride leaves over
            end = total[source]
        return (min(first, top), max(end, bottom)) if source == step.addend else (first, end)

    wanted = [(steps[-1].name, total[steps[-1].name])]
    while wanted:
        name, rows = wanted[-1]
        top = made[name]
        if top >= min(rows, total[name]):
            wanted.pop()
            continue
        step, bottom = makers[name], min(top + heights[name], total[name])
        needs = ((source, min(reads(step, source, top, bottom)[1], total[source])) for source in step.sources)
        if lacking := [(source, end) for source, end in needs if made[source] < end]:
            wanted += lacking
            continue
        oldest = min((reads(r, name, made[r.name], total[r.name])[0] for r in readers[name]), default=0)
        result.rows[name] = max(result.rows[name], bottom - min(max(oldest, 0), top))
        result.bands.append((name, top, bottom))
        made[name] = bottom
    return result
