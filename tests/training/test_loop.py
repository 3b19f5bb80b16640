import itertools
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from PIL import Image

import legibly
from legibly.blocks import L1_LOSS, Block
from legibly.data import open_dataset
from legibly.errors import InputError, OutputError, TrainingError
from legibly.network import Layer, Model, Network, Preprocessing, chain, layers, unet
from legibly.training import Settings, Step
from legibly.training.run import Run


def test_a_run_leaves_its_models_history_plots_and_two_snapshots(tiny, data, tmp_path):
    before, epochs, progress = tiny.copy().weights, [], []
    model = legibly.train(
        tiny, data, run=tmp_path, epochs=3, diagnostics=True, on_epoch=epochs.append, on_step=progress.append
    )
    assert [epoch.epoch for epoch in epochs] == [1, 2, 3]
    assert progress == pytest.approx(np.arange(1, 10) / 9)
    assert [path.name for path in Run(tmp_path).snapshots()] == [f"epoch-000{n}.safetensors" for n in (2, 3)]
    for name in "history", "diagnostics", "examples":
        assert np.asarray(Image.open(tmp_path / f"{name}.png")).std() > 10
    np.testing.assert_array_equal(tiny.weights["conv1.filters"], before["conv1.filters"])

    damaged, sharp = (half.numpy() for half in data.validation.batch(range(4), 0))
    errors = ((model(damaged) - sharp) ** 2).mean((1, 2, 3))
    best = max(epochs, key=lambda epoch: epoch.val_psnr)
    assert (best.val_loss, best.val_psnr) == pytest.approx(
        (errors.mean(), -10 * np.log10(errors).mean()), 1e-4
    )
    old, new = (legibly.load(path).network.weights["conv1.filters"] for path in Run(tmp_path).snapshots())
    assert epochs[-1].change["conv1.filters"] == pytest.approx(
        np.linalg.norm(new - old) / np.linalg.norm(new), 1e-4
    )
    assert epochs[-1].power["conv1.filters"] == pytest.approx((new**2).mean(), 1e-4)


def test_the_best_model_outlives_a_worse_last_one(train, weights):
    train(epochs=2)
    good = weights()
    history = train(epochs=3, weight_decay=30)
    assert history[2]["val_psnr"] < history[1]["val_psnr"]
    np.testing.assert_array_equal(weights(file="model.safetensors"), good)
    assert not np.array_equal(weights(), good)


def test_fine_tuning_scores_its_start_and_never_ends_below_it(train, weights, tmp_path):
    first = train("first", epochs=6, predicts="residual", value_range=(0, 2))
    start = legibly.load(tmp_path / "first")
    history = train("ruined", start, epochs=1, schedule="constant", learning_rate=1)
    assert history[0]["epoch"] == 0
    assert history[0]["val_psnr"] == pytest.approx(max(row["val_psnr"] for row in first))
    assert history[1]["val_psnr"] < history[0]["val_psnr"]
    assert legibly.load(tmp_path / "ruined").digest == start.digest
    history = train("tuned", start, epochs=4)
    assert history[-1]["val_psnr"] > history[0]["val_psnr"]


def test_a_slow_first_step_takes_nothing_from_the_schedule(train, monkeypatch):
    clock, progress, run = SimpleNamespace(now=0), [], Step.run

    def timed(*arguments):
        clock.now += 3 if clock.now else 30
        return run(*arguments)

    monkeypatch.setattr("legibly.training.loop.time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(Step, "run", timed)
    train(minutes=1, on_step=progress.append)
    assert progress == pytest.approx(np.arange(11) / 10)


def test_minutes_end_the_run_within_an_epoch_and_stretch_the_schedule(train, monkeypatch):
    clock, progress = SimpleNamespace(now=0), []

    def six_seconds_pass(share):
        clock.now += 6
        progress.append(share)

    monkeypatch.setattr("legibly.training.loop.time", SimpleNamespace(monotonic=lambda: clock.now))
    history = train(minutes=1, repeats=1, schedule="cosine", on_step=six_seconds_pass)
    assert progress == pytest.approx(np.arange(11) / 10)
    assert len(history) == 4 and history[-1]["steps"] == 11
    assert history[-1]["learning_rate"] == pytest.approx(Settings(schedule="cosine").rate(4, 10, 0.9))
    assert len(train(on_step=six_seconds_pass)) == 4
    assert 120 <= train(minutes=2, on_step=six_seconds_pass)[-1]["seconds"] <= 126


def test_an_epoch_meets_each_crop_once_in_a_new_order(train):
    asked = []

    def fetch(numbers, rng):
        asked.append(numbers)
        return [np.zeros((len(numbers), 4, 4))] * 2

    data = legibly.data.as_dataset(fetch, lambda numbers, rng: [np.zeros((len(numbers), 4, 4))] * 2, size=10)
    train(dataset=data, epochs=2, batch_size=4)
    first, second = (list(itertools.chain(*batches)) for batches in (asked[-6:-3], asked[-3:]))
    assert sorted(first) == sorted(second) == list(range(10)) and first != second
    train("short", dataset=data, epochs=1, batch_size=4, epoch_size=6)
    assert list(map(len, asked[-2:])) == [4, 2]


def test_divergence_stops_the_run_and_a_lower_rate_goes_on(train, weights):
    train(epochs=1, batch_size=2)
    good = weights()
    with pytest.raises(TrainingError, match=r"in epoch 2: .*rate of 1e\+03.*snapshot of epoch 1 is intact"):
        train(epochs=2, learning_rate=1000)
    np.testing.assert_array_equal(weights(), good)
    assert len(train(epochs=2)) == 2


@pytest.mark.parametrize("batch_size", [2, 64], ids=["in training", "in validation"])
@pytest.mark.parametrize("pooled", [False, True], ids=["fused", "layer by layer"])
def test_divergence_is_never_blamed_on_the_input(train, pooled, batch_size):
    deep = chain([(3, 3, 1, 16), (3, 3, 16, 16), (3, 3, 16, 16), (3, 3, 16, 1)])
    network = Network([*deep, layers.max_pool("pool", 1)]) if pooled else deep
    with pytest.raises(TrainingError, match="the weights ran away"):
        train(network=network, learning_rate=1e30, batch_size=batch_size)


def test_weights_ruined_by_an_epochs_last_step_are_not_saved(train, tmp_path):
    faulty = Block("faulty", L1_LOSS.forward, lambda x, r, p: x * np.nan)
    with pytest.raises(TrainingError, match=r"backward function of faulty.*Nothing was saved"):
        train(loss=faulty, batch_size=64)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_block_that_makes_nan_is_named(train, tiny):
    root = Block("root", np.sqrt, lambda x, dy: dy / (2 * np.sqrt(x)))
    with pytest.raises(TrainingError, match="root, in layer 'last', gives"), np.errstate(invalid="ignore"):
        train(network=Network([*tiny, Layer("last", root), layers.conv("after", (1, 1, 1, 1))]))


def test_a_users_loss_may_be_a_setting_or_the_last_layer(train, weights, tiny):
    scaled = Block(
        "scaled",
        lambda x, r, by=1: by * L1_LOSS.forward(x, r),
        lambda x, r, p, by=1: by * L1_LOSS.backward(x, r, p),
    )
    train("built in", epochs=1, loss="l1", weight_decay=0)
    train("setting", epochs=1, loss=scaled, weight_decay=0)
    train("layer", tiny.with_loss(scaled, by=2), epochs=1, learning_rate=0.01, weight_decay=0)
    for name in "setting", "layer":
        np.testing.assert_allclose(weights(name), weights("built in"), atol=1e-6)
    with pytest.raises(InputError, match=r"loss is scaled \(own\): pass it"):
        train("setting", epochs=2)


def test_a_colour_denoiser_trains_from_two_folders(train, noisy_colour, tmp_path):
    data = open_dataset(noisy_colour, crop=16)
    network = Network([layers.conv("conv", (3, 3, 3, 3), gain=0.01)])
    settings = {"epochs": 8, "batch_size": 1, "value_range": (-2, 2), "predicts": "noise"}
    last = train("run", network, data, **settings)[-1]
    assert last["val_psnr"] > last["input_psnr"] + 2
    assert legibly.load(tmp_path / "run").channels == 3


def test_a_grey_model_learns_from_each_colour(train, tiny, noisy_colour):
    history = train(network=Model(tiny), dataset=open_dataset(noisy_colour, crop=16), epochs=3)
    assert history[-1]["val_psnr"] > history[0]["val_psnr"]


def test_unet_predicts_a_residual_with_a_falling_rate(train, tmp_path):
    (row,) = train(network="unet", epochs=1)
    assert legibly.load(tmp_path / "run").preprocessing == Preprocessing(predicts="residual")
    assert row["learning_rate"] == pytest.approx(1e-3 * (3 / 10) * (1 / 4))


def test_an_enlarging_network_trains(train, rng):
    def fetch(numbers, rng):
        small = torch.from_numpy(rng.random((len(numbers), 8, 8)))
        return small, small.repeat_interleave(2, 1).repeat_interleave(2, 2)

    network = Network([layers.conv("conv", (1, 1, 1, 4)), layers.depth_to_space("up")])
    data = legibly.data.as_dataset(fetch, size=200)
    last = train(network=network, dataset=data, epochs=7, learning_rate=0.5)[-1]
    assert last["val_psnr"] > last["input_psnr"] + 10
    with pytest.raises(InputError, match="can only predict the image"):
        train("residual", network, data, predicts="residual")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"network": "huge"}, "must be small, large, unet"),
        ({"network": chain([(3, 3, 3, 3)])}, "images of 3 channels, but the data has 1"),
        ({"network": Network([layers.conv("c", (3, 3, 1, 1), pad=0)])}, "makes 14×14×1, but the sharp"),
        ({"network": unet(), "dataset": lambda n, _: [np.zeros((len(n), 20, 20))] * 2}, "sides 8 divides"),
        ({"network": Network([layers.relu("r")])}, "no weights"),
        ({"network": Model(chain([(3, 3, 1, 1)])), "predicts": "noise"}, "keeps its value range"),
        ({"device": "cuda:99"}, "There is no device cuda:99"),
        ({"device": "gpu"}, "must be cpu, cuda"),
        ({"task": "deblur"}, "is for the shipped model"),
        ({"task": "upscale"}, "must be deblur or other"),
        ({"rehearsal": 0.5}, "only for tuning the shipped model"),
        ({"cuda_graph": True}, "the device cuda"),
        ({"network": Model(chain([(3, 3, 1, 1)])), "loss": "cross_entropy"}, "value range 0 to 1"),
    ],
)
def test_what_cannot_be_trained_is_refused_and_saves_nothing(train, tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        train(**arguments)
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_model_that_no_run_made_is_not_replaced(train, tmp_path):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "model.safetensors").write_text("mine")
    with pytest.raises(OutputError, match="would be replaced"):
        train()
    assert [path.read_text() for path in (tmp_path / "run").iterdir()] == ["mine"]


def test_two_trainings_cannot_share_a_folder(train, tmp_path):
    with Run(tmp_path / "run").claimed(), pytest.raises(OutputError, match="Another process"):
        train()


@pytest.mark.parametrize("shape", [(1, 1), (3, 1), (3, 3)], ids=["each colour", "one channel", "three"])
def test_a_grey_target_suits_any_network_that_reads_colour(train, shape):
    def to_grey(numbers, rng):
        grey = rng.random((len(numbers), 16, 16, 1))
        return grey.repeat(3, axis=3) / 2, grey

    data, network = legibly.data.as_dataset(to_grey, size=100), chain([(1, 1, *shape)])
    (last,) = train(network=network, dataset=data, epochs=1, repeats=25, value_range=(-1, 3))
    assert last["val_psnr"] > last["input_psnr"] + 15


def test_each_step_reports_its_number_and_loss_across_a_resumed_run(train):
    reports = []
    for epochs in 1, 2:
        history = train(epochs=epochs, on_loss=lambda *report: reports.append(report))
    steps, losses = zip(*reports, strict=True)
    assert steps == (1, 2, 3, 4, 5, 6)
    assert np.mean(losses[3:]) == pytest.approx(history[1]["train_loss"])


def test_arguments_of_other_types_are_taken_or_named(train, data, tmp_path):
    train(epochs=1, value_range=np.array([0, 1]))
    assert legibly.load(tmp_path / "run").preprocessing.value_range == (0, 1)
    with pytest.raises(InputError, match="must be a dict"):
        train(rate_multipliers=None)
    with pytest.raises(InputError, match=r"not a Dataset\.$"):
        train(network=data)
