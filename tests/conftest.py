import os
from pathlib import Path

import numpy as np
import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when ONNX Runtime is imported


@pytest.fixture(scope="session")
def shared():
    """The evaluation data that lies beside the checkout, where there is any."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the evaluation data in ../shared")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def every_block(rng):
    """A network of two channels in and one out that has each built-in block, with awkward options."""
    from legibly.network import Network, layers

    network = Network(
        [
            layers.space_to_depth("fold"),
            layers.conv("even", (2, 4, 8, 6)),
            layers.relu("leaky", leak=0.1),
            layers.conv("dilated", (3, 3, 6, 6), dilation=(2, 1)),
            layers.add("sum", "dilated", "leaky"),
            layers.relu("relu"),
            layers.max_pool("pool", 3, stride=2, pad=(0, 2, 1, 1)),
            layers.conv("strided", (3, 3, 6, 6), stride=2, inputs=("sum",)),
            layers.concatenate("both", "pool", "strided"),
            layers.conv_transpose("transposed", (3, 4, 12, 3), pad=(1, 1, 0, 2), output_pad=(1, 0), gain=0.5),
            layers.prelu("prelu", 3),
            layers.pad_border("mirrored", (1, 0, 0, 1)),
            layers.average_pool("mean", 3, pad=(0, 1, 1, 0), stride=1, count_padding=False),
            layers.sigmoid("gate"),
            layers.depth_to_space("wider", inputs=("both",)),
            layers.multiply("gated", "wider", "gate"),
            layers.upsample("doubled", 2, "bilinear"),
            layers.scale_shift("scaled", [1, -2, 0.5], 0.1),
            layers.tanh("tanh"),
            layers.average_pool("halved"),
            layers.clip("clipped", -0.9, None),
            layers.conv("last", (1, 1, 3, 4), gain=0.3),
            layers.depth_to_space("prediction"),
        ]
    )
    for array in network.weights.values():
        array += rng.normal(0, 0.01, array.shape)
    return network
