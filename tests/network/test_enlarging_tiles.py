"""Networks that enlarge run in tiles too, and give what they would give for the whole image."""

import numpy as np
import pytest

from legibly.network import Model, Network, Preprocessing, evaluate, layers
from legibly.network.geometry import geometries, tile_halo

ENLARGERS = {
    "shuffle": [
        layers.conv("wide", (3, 3, 4, 36), stride=2),
        layers.depth_to_space("up", 3),
        layers.upsample("twice"),
    ],
    "fused": [layers.conv("wide", (3, 3, 4, 16)), layers.depth_to_space("up")],
    "transposed": [layers.conv_transpose("up", (9, 9, 4, 4), stride=3, pad=4, output_pad=2)],
    "bicubic": [layers.upsample("up", 2, "bicubic")],
    "aligned": [layers.upsample("up", 2, "bilinear", align_corners=True)],
}


@pytest.mark.parametrize("name", ENLARGERS)
def test_tiles_join_without_a_seam(name, rng):
    network = Network(
        [layers.conv("first", (3, 3, 1, 4)), *ENLARGERS[name], layers.conv("last", (3, 3, 4, 1))]
    )
    x = rng.random((1, 6, 4500, 1), np.float32)  # wider than the largest tile
    assert (tile_halo(network, geometries(network, x.shape)) is None) == (name == "aligned")
    found = Model(network, Preprocessing(value_range=(0, 1)))(x)
    np.testing.assert_allclose(found, evaluate(network, x.astype(float)).output, atol=1e-4)
