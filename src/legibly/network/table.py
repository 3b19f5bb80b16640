"""A network in a table: each layer's window, receptive field and tensor."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from legibly.arrays import Shape, describe_shape
from legibly.blocks import CONV, CONV_TRANSPOSE
from legibly.blocks.windows import expand
from legibly.figures.tables import text_table
from legibly.network.geometry import (
    CONVOLUTIONS,
    POOLS,
    geometries,
    multiply_adds,
    receptive_fields,
    trial_shape,
)
from legibly.network.layers import INPUT

if TYPE_CHECKING:
    from legibly.network.graph import Network

BYTES = 4  # of a float32


def rows(network: Network, shape: Shape) -> list[dict[str, str]]:
    """A row for the input, which is N×H×W×C, and one for each layer. Empty cells are left out."""
    geometry_of = geometries(network, shape)
    down, across = (receptive_fields(network, geometry_of, axis) for axis in (0, 1))
    table, unbounded = [{"name": INPUT, "type": "input"}], set[str]()
    for layer in network:
        row, window = {"name": layer.name, "type": layer.block.name}, geometry_of[layer.name].window
        if layer.inputs != (table[-1]["name"],):
            row["reads"] = ", ".join(layer.inputs)
        if layer.block in (CONV, *POOLS):
            row["support"], row["stride"] = describe_shape(window.size), _one_or_all(window.stride, "×")
        if layer.block is CONV_TRANSPOSE:
            row["support"] = describe_shape(layer.weights["filters"].shape[:2])
            row["stride"] = f"1/{geometry_of[layer.name].upscale}"
        if "support" in row:
            row["pad"] = _one_or_all(expand("pad", layer.options.get("pad", 0), 4, 0), " ")
        if window.dilation != (1, 1):
            row["dilation"] = _one_or_all(window.dilation, "×")
        if layer.block in CONVOLUTIONS:
            row["depth"], row["filters"] = map(str, layer.weights["filters"].shape[2:])
        if not layer.block.geometry or unbounded.intersection(layer.inputs):
            unbounded.add(layer.name)
        row["field"] = (
            "?"
            if layer.name in unbounded
            else _one_or_all((down[layer.name].size, across[layer.name].size), "×")
        )
        if layer.weights:
            row["weights"] = f"{sum(array.size for array in layer.weights.values()):,}"
        table.append(row)
    for row in table:
        tensor = geometry_of[row["name"]].shape
        row["tensor"], row["memory"] = describe_shape(tensor or (1,)), _memory(math.prod(tensor))
    return table


def with_totals(network: Network, shape: Shape | None = None) -> tuple[list[tuple[str, ...]], str]:
    """Rows under their titles, and totals. Without a `shape`, the input is one image of about 64×64."""
    shape = shape or trial_shape(network)
    table, geometry_of = rows(network, shape), geometries(network, shape)
    order = "name type reads support depth filters stride dilation pad field tensor memory weights".split()  # noqa: SIM905
    columns = [[title, *(row.get(title, "") for row in table)] for title in order]
    weights = sum(array.size for array in network.weights.values())
    tensors = sum(math.prod(geometry.shape) for geometry in geometry_of.values())
    totals = (
        f"{weights:,} weights ({_memory(weights)}), {_memory(tensors)} of tensors, "
        f"{multiply_adds(network, geometry_of):,.0f} multiply-adds a pixel."
    )
    return list(zip(*(column for column in columns if any(column[1:])), strict=True)), totals


def describe(network: Network, shape: Shape | None = None) -> str:
    """The table as text."""
    return text_table(*with_totals(network, shape))


def _one_or_all(numbers: Sequence[int], between: str) -> str:
    """One number if all are equal, or else all of them."""
    return between.join(map(str, numbers if len(set(numbers)) > 1 else numbers[:1]))


def _memory(count: int) -> str:
    size = count * BYTES
    return f"{size / 2**20:,.1f} MiB" if size >= 2**20 else f"{math.ceil(size / 2**10)} KiB"
