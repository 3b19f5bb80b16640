import numpy as np
import pytest

from legibly.blocks import L1_LOSS, L2_LOSS, check_gradient
from legibly.errors import InputError
from legibly.network import Network, chain, evaluate, large, layers, small, unet
from legibly.network.geometry import geometries, multiply_adds, receptive_fields

SHAPE = 1, 64, 64, 1


def field_sizes(network):
    found = receptive_fields(network, geometries(network, SHAPE), axis=0)
    return [found[layer.name].size for layer in network]


def test_the_practicals_networks_have_its_names_and_receptive_fields():
    assert [layer.name for layer in small()] == ["conv1", "relu1", "conv2", "relu2", "prediction"]
    assert field_sizes(small()) == [3, 3, 5, 5, 7]
    assert field_sizes(large())[-1] == 15
    assert large()["conv3"].options["pad"] == (0, 0, 3, 3)
    assert large()["prediction"].learning_rate == {"biases": 0.001}
    assert large()["conv2"].weights["filters"].std() == pytest.approx(np.sqrt(2 / 288), rel=0.03)


def test_the_unet_stays_within_its_budget():
    assert 50_000 < multiply_adds(unet(), geometries(unet(), SHAPE)) <= 60_000


def test_a_loss_replaces_the_one_before_and_comes_off_again():
    network = small().with_loss(L2_LOSS).with_loss(L1_LOSS)
    assert [layer.block for layer in network][5:] == [L1_LOSS]
    assert network.without_loss().output == "prediction"


def test_every_tensor_and_weight_has_a_right_derivative(rng):
    network = chain([(3, 3, 1, 3), (3, 3, 3, 1)]).with_loss(L2_LOSS)
    x, label = rng.standard_normal((2, 1, 5, 4, 1))
    result = evaluate(network, x, label, dy=1)
    assert set(result.derivatives) == {*result.values, *network.weights} - {"label"}
    assert (
        check_gradient(lambda x: evaluate(network, x, label).output, x, result.derivatives["input"]).error
        < 1e-6
    )


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ([], "at least one layer"),
        ([layers.relu("a"), layers.relu("a")], "'a' is taken"),
        ([layers.relu("a", inputs=("b",))], "reads 'b', which no earlier layer makes"),
        ([layers.relu("a"), layers.relu("b", inputs=("input",))], "Nothing reads layer 'a'"),
    ],
)
def test_a_graph_that_cannot_run_is_refused(parts, message):
    with pytest.raises(InputError, match=message):
        Network(parts)


def test_an_error_names_its_layer():
    with pytest.raises(InputError, match="In layer 'prediction': The input has 8 channels"):
        geometries(chain([(3, 3, 1, 8), (3, 3, 4, 1)]), SHAPE)
