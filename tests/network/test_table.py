import numpy as np

from legibly.blocks import L2_LOSS, Block
from legibly.network import Layer, Network, large, layers, small, table


def column(network, title):
    return [row.get(title) for row in table.rows(network, (16, 64, 64, 1))[1:]]


def test_the_small_network_has_the_practicals_table():
    network = small().with_loss(L2_LOSS)
    assert column(network, "field") == ["3", "3", "5", "5", "7", "7"]
    assert column(network, "depth") == ["1", None, "32", None, "32", None]
    assert column(network, "tensor")[-3:] == ["16×64×64×32", "16×64×64×1", "1"]
    assert column(network, "memory")[-3:-1] == ["8.0 MiB", "256 KiB"]
    assert table.describe(network).endswith(
        "9,857 weights (39 KiB), 2.0 MiB of tensors, 9,792 multiply-adds a pixel."
    )


def test_rank_one_filters_show_their_own_padding_and_field():
    assert column(large(), "pad")[4:7:2] == ["0 0 3 3", "3 3 0 0"]
    assert column(large(), "field")[4::2] == ["7×13", "13", "15"]


def test_a_block_that_may_read_anywhere_leaves_later_fields_unknown():
    own = Layer("own", Block("negate", np.negative, lambda x, dy: -dy))
    network = Network([layers.conv("conv", (3, 3, 1, 1), dilation=2), own, layers.add("sum", "conv", "own")])
    assert column(network, "field") == ["5", "?", "?"]
    assert column(network, "reads") == [None, None, "conv, own"]
