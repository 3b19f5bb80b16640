import numpy as np
import pytest
import torch
from torch import nn

from legibly.blocks import Block
from legibly.errors import InputError
from legibly.network import Layer, Network, large, layers, small
from legibly.training import Settings, Step, single_threaded_torch


def plain_pytorch(network):
    """The network as anyone would write it, with its convolutions by name."""
    modules, convolutions = [], {}
    for layer in network:
        if not layer.weights:
            modules.append(nn.ReLU())
            continue
        filters = torch.tensor(layer.weights["filters"]).permute(3, 2, 0, 1)
        count, depth, height, width = filters.shape
        convolutions[layer.name] = nn.Conv2d(depth, count, (height, width), padding="same")
        convolutions[layer.name].load_state_dict({"weight": filters, "bias": torch.zeros(count)})
        modules.append(convolutions[layer.name])
    return nn.Sequential(*modules), convolutions


def assert_follows(network, settings, make, steps, rng, loss=nn.functional.mse_loss, rates=None):
    twin, convolutions = plain_pytorch(network)
    start = network.copy().weights
    groups = [{"params": [conv.weight]} for conv in convolutions.values()]
    groups += [{"params": [conv.bias], "weight_decay": 0} for conv in convolutions.values()]
    optimizer, step = make(groups), Step(network, settings)
    for index, factor in (rates or {}).items():
        optimizer.param_groups[index]["lr"] *= factor
    with single_threaded_torch():
        for _ in range(steps):
            label = torch.from_numpy(-rng.random((5, 16, 16, 1), np.float32))
            x = (label + label.roll(1, 1)) / 4
            optimizer.zero_grad()
            expected = loss(twin(x.movedim(3, 1)), label.movedim(3, 1))
            expected.backward()
            optimizer.step()
            assert step(x, label) == pytest.approx(expected.item(), rel=1e-3)
    for name, conv in convolutions.items():
        for key, theirs in {"filters": conv.weight.permute(2, 3, 1, 0), "biases": conv.bias}.items():
            theirs, ours = theirs.detach().numpy(), network[name].weights[key]
            # Measured against how far the weights moved, which is much less than their size.
            assert np.linalg.norm(ours - theirs) <= 2e-3 * np.linalg.norm(theirs - start[f"{name}.{key}"])


def the_practicals_sgd(groups):
    return torch.optim.SGD(groups, 0.02, 0.9, weight_decay=5e-4)


@pytest.mark.parametrize(("architecture", "rates"), [(small, {}), (large, {-1: 0.001})])
def test_twenty_steps_follow_plain_pytorch(architecture, rates, rng):
    assert_follows(architecture(), Settings(), the_practicals_sgd, 20, rng, rates=rates)


@pytest.mark.parametrize(
    ("settings", "make"),
    [
        (Settings(sub_batches=3), the_practicals_sgd),
        (Settings(sub_batches=9), the_practicals_sgd),
        (Settings(momentum=0, weight_decay=0.5), lambda g: torch.optim.SGD(g, 0.02, weight_decay=0.5)),
        (Settings(optimizer="nesterov"), lambda g: torch.optim.SGD(g, 0.02, 0.9, 0, 5e-4, nesterov=True)),
        (Settings(optimizer="adam", momentum=0.5), lambda g: torch.optim.Adam(g, betas=(0.5, 0.999))),
        (Settings(optimizer="adamw", weight_decay=1), lambda g: torch.optim.AdamW(g, weight_decay=1)),
        (Settings(optimizer="adagrad"), torch.optim.Adagrad),
        (Settings(optimizer="adadelta"), torch.optim.Adadelta),
        (Settings(optimizer="rmsprop", learning_rate=0.002), lambda g: torch.optim.RMSprop(g, 0.002)),
    ],
)
def test_each_optimizer_and_sub_batches_follow_plain_pytorch(settings, make, tiny, rng):
    assert_follows(tiny, settings, make, 4, rng)


def test_the_l1_loss_is_the_mean_absolute_error(tiny, rng):
    assert_follows(tiny, Settings(loss="l1"), the_practicals_sgd, 4, rng, nn.functional.l1_loss)


def test_a_weights_multiplier_comes_before_its_layers(tiny, rng):
    def make(groups):
        groups[1]["weight_decay"] = 0.5
        return the_practicals_sgd(groups)

    settings = Settings(
        rate_multipliers={"conv1": 0, "conv1.biases": 3}, decay_multipliers={"prediction.filters": 1000}
    )
    assert_follows(tiny, settings, make, 4, rng, rates={0: 0, 2: 3})


def test_a_multiplier_for_nothing_is_refused(tiny):
    with pytest.raises(InputError, match="is called 'relu1'"):
        Step(tiny, Settings(rate_multipliers={"relu1": 2}))


def test_a_users_block_learns_its_weights(rng):
    scale = Block("scale", lambda x, a: a * x, lambda x, a, dy: (a * dy, (x * dy).sum().reshape(1)))
    network = Network([layers.relu("relu"), Layer("scale", scale, weights={"a": np.ones(1, np.float32)})])
    step, x = (
        Step(network, Settings(learning_rate=1, momentum=0, weight_decay=0)),
        rng.random((2, 4, 4, 3), np.float32),
    )
    for _ in range(30):
        step(x, 3 * x)
    assert network.weights["scale.a"] == pytest.approx(3, abs=1e-3)


def test_pytorchs_threads_come_back():
    before = torch.get_num_threads()
    with single_threaded_torch():
        assert torch.get_num_threads() == 1
    assert torch.get_num_threads() == before


@pytest.mark.parametrize(("name", "decayed"), [("conv1", "conv1.filters"), ("conv1.biases", "conv1.biases")])
def test_biases_decay_only_if_they_are_named(tiny, name, decayed):
    step = Step(tiny, Settings(weight_decay=1, decay_multipliers={name: 2}))
    (group,) = (group for group in step.optimizer.param_groups if group["weight_decay"] == 2)
    assert list(map(id, group["params"])) == [id(step.weights[decayed])]
