import pytest

from legibly.network import Network, layers


@pytest.fixture
def every_block(rng):
    """A network of two channels in and one out that has each built-in block, with awkward options."""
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
            layers.depth_to_space("wider"),
            layers.conv("last", (1, 1, 3, 4), gain=0.3),
            layers.depth_to_space("prediction"),
        ]
    )
    for array in network.weights.values():
        array += rng.normal(0, 0.01, array.shape)
    return network
