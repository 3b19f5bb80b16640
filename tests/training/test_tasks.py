"""Other tasks than deblurring, from two folders to the command's output."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage
from skimage.filters import threshold_otsu
from skimage.metrics import peak_signal_noise_ratio
from typer.testing import CliRunner

import legibly
from legibly.blocks import CROSS_ENTROPY_LOSS, RMS_LOSS, Block, check_block
from legibly.cli import app
from legibly.data import as_dataset, open_dataset
from legibly.data.build import from_pages
from legibly.errors import InputError
from legibly.network import GuidedModel, chain
from legibly.training import Settings
from legibly.training.adapting import first_model, without_guides
from legibly.training.augmentation import AugmentedSplit
from legibly.training.comparison import compare
from legibly.training.defaults import first_settings
from legibly.training.task import TaskSample


def delivered(tmp_path):
    """What the command makes of the image that was held out, in 0..1."""
    arguments = tmp_path / "damaged/9.png", "--model", tmp_path / "run", "-o", tmp_path / "out.png"
    assert CliRunner().invoke(app, ["deblur", *map(str, arguments)]).exit_code == 0
    return np.asarray(Image.open(tmp_path / "out.png")) / 255


def sample_of(damaged, sharp):
    return TaskSample(as_dataset(lambda numbers, _: (damaged[numbers], sharp[numbers]), size=len(sharp)))


def test_an_upscaler_beats_bicubic_enlargement(train, pairs, text, tmp_path):
    small = text.reshape(10, 48, 2, 64, 2).mean(axis=(2, 4))
    train(network=None, dataset=open_dataset(pairs(small, text), crop=32), epochs=2, repeats=150)
    bicubic = (
        np.asarray(Image.open(tmp_path / "damaged/9.png").resize((128, 96), Image.Resampling.BICUBIC)) / 255
    )
    ours, theirs = (peak_signal_noise_ratio(text[9], image) for image in (delivered(tmp_path), bicubic))
    assert ours > theirs + 1.5


def test_a_binariser_beats_a_global_threshold(train, pairs, text, stains, tmp_path, caplog):
    stained, masks = (0.3 + 0.7 * text) * stains, text > 0.5
    dataset = open_dataset(pairs(stained[..., None] * [1, 0.9, 0.8], masks), crop=32)
    train(network=None, dataset=dataset, epochs=2, repeats=100)
    assert "could not match" not in caplog.text
    assert legibly.load(tmp_path / "run").network.output == "probability"
    ours, theirs = delivered(tmp_path)[..., 0] > 0.5, stained[9] > threshold_otsu(stained[9])
    assert (ours != masks[9]).mean() < min((theirs != masks[9]).mean(), (~masks[9]).mean()) / 2


def test_a_stain_remover_tuned_from_quick_delivers_what_it_scores(train, pairs, text, stains, tmp_path):
    dataset, quick = pairs(text * stains, text), legibly.load("quick")
    train(network=quick, dataset=dataset, epochs=1, repeats=12)
    model = legibly.load(tmp_path / "run")
    untouched, _, scored = compare(dataset, {"tuned": model}, read_text=False)
    assert scored.psnr > untouched.psnr + 3
    assert peak_signal_noise_ratio(text[9], delivered(tmp_path)) == pytest.approx(scored.psnr, abs=1)
    assert len(train(network=quick, dataset=dataset, epochs=2, repeats=1)) == 3
    with pytest.raises(InputError, match="another network"):
        train(network=quick, dataset=dataset, task="deblur")


def test_without_its_guides_a_model_gives_its_blind_answer(rng):
    quick, x = legibly.load("quick"), rng.random((1, 24, 32, 1), np.float32)
    assert not isinstance(without_guides(quick), GuidedModel)
    np.testing.assert_allclose(without_guides(quick)(x), quick(x), atol=1e-4)


@pytest.mark.parametrize(("name", "channels", "scale"), [("large", 1, 3), ("unet", 3, 2)])
def test_a_built_in_upscaler_starts_near_bicubic_interpolation(rng, name, channels, scale):
    x = rng.random((1, 16, 16, channels), np.float32)
    twice = x.repeat(2, axis=0)
    y = first_model(name, sample_of(twice, twice.repeat(scale, 1).repeat(scale, 2)), Settings(), {})(x)
    bicubic = torch.nn.functional.interpolate(
        torch.tensor(x).movedim(3, 1), scale_factor=scale, mode="bicubic"
    )
    assert np.std((y - bicubic.movedim(1, 3).numpy())[:, 6:-6, 6:-6]) < 0.08


DAMAGE = {
    "defocus and noise": (lambda x, _, noise: ndimage.gaussian_filter(x, (0, 2, 2)) + noise / 3, True, "all"),
    "level shake": (lambda x, *_: ndimage.uniform_filter(x, (1, 1, 9)), True, "flips"),
    "slanted shake": (lambda x, *_: ndimage.convolve(x, np.eye(7)[None] / 7), True, "none"),
    "noise": (lambda x, _, noise: x + noise, False, "all"),
    "stains": (lambda x, stains, _: x * stains, False, "all"),
    "blur and stains": (
        lambda x, stains, _: ndimage.gaussian_filter(x, (0, 2, 2)) * stains**0.3,
        False,
        "all",
    ),
    "stripes": (lambda x, *_: x * (np.arange(96)[:, None] % 8 > 1), False, "flips"),
}


@pytest.mark.parametrize("kind", DAMAGE)
def test_the_pairs_show_whether_they_are_blurred_and_may_be_turned(text, stains, rng, kind):
    damage, is_deblurring, symmetry = DAMAGE[kind]
    sample = sample_of(damage(text, stains, rng.normal(0, 0.1, text.shape)), text)
    assert (sample.is_deblurring, sample.symmetry) == (is_deblurring, symmetry)


@pytest.mark.parametrize(("augment", "count"), [("flips", 4), ("all", 8)])
def test_both_halves_of_a_pair_are_turned_alike(rng, augment, count):
    small = rng.random((1, 4, 4)).repeat(100, axis=0)
    split = AugmentedSplit(sample_of(small, small.repeat(2, 1).repeat(2, 2)).data.train, augment)
    damaged, sharp = split.batch(range(90), seed=0)
    assert len(damaged.unique(dim=0)) == count
    torch.testing.assert_close(sharp[:, ::2, ::2], damaged)
    torch.testing.assert_close(split.batch([7], seed=0)[0], damaged[7:8])


@pytest.mark.parametrize(("given", "steps"), [({}, 50), ({"minutes": 1}, 50), ({"epochs": 3}, 1)])
def test_a_small_dataset_is_repeated_unless_the_epochs_are_counted(text, given, steps):
    assert first_settings("small", sample_of(text, text), given, False).steps(9) == steps


def test_tuning_to_deblur_is_gentler_than_tuning_for_another_task(text):
    quick, sample = legibly.load("quick"), sample_of(text, text)
    deblur, other = (first_settings(model, sample, {}, False) for model in (quick, without_guides(quick)))
    assert (deblur.rates, deblur.rehearsal) == ((1e-4,), 0.5)
    assert (other.rates, other.rehearsal) == ((5e-4,), 0)


def test_small_learns_steadily_on_a_tiny_camera_dataset(train, tmp_path):
    from_pages([], tmp_path / "pages", generated=2)
    history = train(network="small", dataset=open_dataset(tmp_path / "pages", crop=48), epochs=8)
    assert max(row["val_loss"] for row in history) < 1.1 * history[0]["val_loss"]
    assert history[-1]["val_loss"] < history[0]["val_loss"]


@pytest.mark.parametrize("loss", [RMS_LOSS, CROSS_ENTROPY_LOSS], ids=lambda loss: loss.name)
def test_a_loss_has_the_right_derivative_and_takes_tensors(rng, loss):
    x, r = rng.normal(size=(2, 4, 5, 3)), rng.random((2, 4, 5, 3))
    assert check_block(loss, x, r)[0].error < 1e-6
    for function in loss.forward, loss.backward:
        np.testing.assert_allclose(function(torch.tensor(x), torch.tensor(r)), function(x, r))


def test_cross_entropy_is_pytorchs_even_for_huge_logits(rng):
    x, r = 500 * rng.normal(size=(1, 4, 5, 1)), rng.random((1, 4, 5, 1))
    expected = torch.nn.functional.binary_cross_entropy_with_logits(torch.tensor(x), torch.tensor(r))
    assert CROSS_ENTROPY_LOSS.forward(x, r) == pytest.approx(expected.item())


def test_labels_that_are_not_images_are_scored_by_the_loss_alone(tmp_path):
    def weighted_maps(numbers, rng):
        x = rng.random((len(numbers), 8, 8, 1))
        return x, np.concatenate([1 - x, rng.random(x.shape) < 0.5], axis=3)

    loss = Block(
        "weighted",
        lambda y, r: (r[..., 1:] * (y - r[..., :1]) ** 2).sum() / 64,
        lambda y, r, p: 2 * p * r[..., 1:] * (y - r[..., :1]) / 64,
    )
    data, history = replace(as_dataset(weighted_maps, size=100), labels_are_images=False), []
    given = {"run": tmp_path, "loss": loss, "value_range": (0, 1), "on_epoch": history.append}
    legibly.train(chain([(1, 1, 1, 1)]), data, epochs=1, repeats=20, learning_rate=0.3, **given)
    best = legibly.train(None, data, epochs=2, repeats=1, learning_rate=20, **given)
    assert [epoch.val_psnr for epoch in history] == [None, None]
    assert history[0].val_loss < 1e-4 < history[1].val_loss
    assert best(np.full((1, 1, 1, 1), 0.25, np.float32)).item() == pytest.approx(0.75, abs=0.01)
