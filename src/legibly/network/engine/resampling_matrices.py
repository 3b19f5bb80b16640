"""Upsampling, average pooling and padding as sparse matrices: along each axis, y = M x."""

from typing import Any

import numpy as np

from legibly.blocks import AVERAGE_POOL, UPSAMPLE, Geometry
from legibly.blocks.upsampling import interpolation_matrix
from legibly.network.layers import Layer


def resampling_matrix(layer: Layer, geometry: Geometry, size: int, axis: int) -> Any:
    """M for `size` input pixels, down (axis 0) or across (axis 1)."""
    from scipy.sparse import csr_array  # slow to import, and most networks do without

    if layer.block is UPSAMPLE:
        return interpolation_matrix(size, **layer.options)
    taps, stride, _, before = (field[axis] for field in geometry.window)
    count, mode = geometry.shape[1 + axis], layer.options.get("mode", "reflect")
    inputs = np.arange(count)[:, None] * stride - before + np.arange(taps)
    if layer.block is not AVERAGE_POOL and mode != "zeros":
        inputs = np.pad(np.arange(size), (before, count - size - before), mode)[:, None]
    inside = (inputs >= 0) & (inputs < size)
    counted = np.full(count, taps) if layer.options.get("count_padding", True) else inside.sum(axis=1)
    outputs = np.nonzero(inside)[0]
    return csr_array((1 / counted[outputs], (outputs, inputs[inside])), shape=(count, size))
