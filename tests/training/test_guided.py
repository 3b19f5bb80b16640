"""Fine-tuning and exporting a model that takes guides."""

from dataclasses import replace

import numpy as np
import onnxruntime
import pytest
import torch
from scipy import ndimage

import legibly
from legibly.blocks import L2_LOSS
from legibly.data import as_dataset, generate_page, open_dataset
from legibly.data.build import from_pages
from legibly.network import GuidedModel, chain, evaluate
from legibly.network.formats.onnx.export import export_onnx
from legibly.training import Settings, Step
from legibly.training.guided.batches import GuidedBatches
from legibly.training.guided.examples import print_mask
from legibly.training.guided.loss import with_doubt
from legibly.training.world import World


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera") / "pages"
    from_pages([], folder, "camera", generated=4)
    dataset = open_dataset(folder, crop=64)
    few = replace(dataset.validation.store, validation=dataset.validation.windows[::5])
    return replace(dataset, validation=replace(dataset.validation, store=few))


@pytest.fixture(autouse=True)
def few_pages_to_rehearse(monkeypatch):
    monkeypatch.setattr("legibly.training.start.REHEARSED_PAGES", 2)


def test_doubt_is_drawn_to_its_share_of_the_error_and_leaves_the_answer_alone(rng):
    y, r = rng.normal(size=(2, 5, 5, 2)), rng.random((2, 5, 5, 2))
    answer, doubt = np.moveaxis(with_doubt(L2_LOSS).backward(y, r, 1 / 2), 3, 0)
    np.testing.assert_allclose(answer, L2_LOSS.backward(y[..., :1], r[..., :1])[..., 0])
    np.testing.assert_array_equal(doubt > 0, y[..., 1] > r[..., 1] * abs(y[..., 0] - r[..., 0]))


def test_print_is_told_from_a_photo(rng):
    text = generate_page(1, shape=(192, 192)).pixels
    texture = ndimage.gaussian_filter(rng.normal(128, 150, text.shape), 2).round()
    pages = torch.tensor(np.stack([text, 255 - text, texture]) / 255).float()
    dark, light, picture = print_mask(pages).mean(dim=(1, 2))
    assert min(dark, light) > 0.95
    assert picture < 0.3


def batches_of(data, rehearsed=None, answer=1, **settings):
    """An epoch's inputs and labels, for a network that gives `answer` times the right residual."""
    world = World(torch.device("cpu"))
    batches, seen = GuidedBatches(legibly.load("quick"), data, Settings(**settings), world, rehearsed), []
    for x, label, _ in batches.training(1):
        seen.append((x, label))
        batches.note_output(answer * label)
    return [torch.cat(each) for each in zip(*seen, strict=True)]


def test_crops_come_again_with_guides_that_follow_from_their_answers(text):
    blurred = ndimage.uniform_filter(text, (1, 1, 7))
    data = as_dataset(lambda numbers, _: (blurred[numbers], text[numbers]), size=10)

    def errors_of_guides(answer):
        x, label = (each[32:] for each in batches_of(data, answer=answer, batch_size=8, repeats=4))
        return (x[..., 2] - label[..., 0]).std(dim=(1, 2)) / label[..., 0].std(dim=(1, 2))

    right, wrong = errors_of_guides(answer=1), errors_of_guides(answer=0)
    assert len(right) == 32
    assert (right < 0.8).sum() >= (wrong < 0.8).sum() + 10  # of the 12 that came again
    assert 4 <= (right == 1).sum() <= 13  # blind


def test_a_share_of_each_batch_is_rehearsed(pages):
    black = as_dataset(lambda numbers, _: [np.zeros((len(numbers), 32, 40, 3))] * 2, size=20)
    x, _ = batches_of(black, pages.pages, batch_size=8, repeats=2, rehearsal=0.25)
    assert x.shape == (48, 32, 40, 3)
    assert (x[..., 0].amax(dim=(1, 2)) > -1).view(6, 8).sum(dim=1).tolist() == [2] * 6


@pytest.mark.parametrize("parts", [1, 2])
def test_a_step_returns_its_output_and_leaves_the_label_alone(tiny, rng, parts):
    x, label = rng.random((2, 5, 8, 8, 1), np.float32)
    expected, before = evaluate(tiny, x).output, label.copy()
    loss, output = Step(tiny, Settings(sub_batches=parts)).run(x, label, rate=0.1)
    np.testing.assert_allclose(output, expected, atol=1e-5)
    np.testing.assert_array_equal(label, before)
    assert loss == pytest.approx(np.square(expected - label).mean(), 1e-5)


def test_muon_follows_pytorchs_on_inner_filters_and_resumes(rng):
    network, x = chain([(3, 3, 1, 16), (3, 3, 16, 16), (3, 3, 16, 1)]), rng.random((2, 9, 9, 1), np.float32)
    twin = torch.tensor(network.weights["conv2.filters"]).view(-1, 16)
    reference = torch.optim.Muon([twin], 2e-3, 0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    state, first = {}, twin.clone()
    for _ in range(3):
        step = Step(network, Settings(optimizer="muon"))
        step.load_state_dict(state)
        step(x, 1 - x)
        twin.grad, state = step.weights["conv2.filters"].grad.view(-1, 16), step.state_dict()
        reference.step()
    error = torch.tensor(network.weights["conv2.filters"]).view(-1, 16) - twin
    assert error.norm() < 0.05 * (twin - first).norm()  # PyTorch's rounds to bfloat16
    assert state["conv1.filters/step"] == 3


def test_the_shipped_model_is_fine_tuned_and_still_restores(pages, tmp_path):
    start, epochs = legibly.load(), []
    legibly.train(start, pages, run=tmp_path, epochs=1, epoch_size=8, batch_size=4, on_epoch=epochs.append)
    tuned = legibly.load(tmp_path / "last.safetensors")
    assert isinstance(tuned, GuidedModel)
    assert tuned.digest != start.digest
    assert tuned.quick is None  # it has not learnt what the other has
    assert epochs[1].val_psnr == pytest.approx(epochs[0].val_psnr, abs=1)
    assert epochs[0].val_psnr > epochs[0].input_psnr


def test_an_interrupted_fine_tuning_ends_with_the_same_weights(train, weights, pages):
    def interrupt(progress):
        if progress > 0.6:
            raise KeyboardInterrupt

    given = {
        "network": legibly.load("quick"),
        "dataset": pages,
        "epochs": 2,
        "epoch_size": 10,
        "batch_size": 2,
    }
    train("whole", **given)
    with pytest.raises(KeyboardInterrupt):
        train(**given, on_step=interrupt)
    train(**given)
    np.testing.assert_array_equal(weights(), weights("whole"))


def test_the_shipped_model_exports_as_its_blind_pass(rng, tmp_path):
    model = legibly.load()
    export_onnx(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for height, width in (37, 50), (64, 96):
        x = rng.random((1, height, width, 1), np.float32)
        (y,) = session.run(None, {"damaged": x.transpose(0, 3, 1, 2)})
        np.testing.assert_allclose(y.transpose(0, 2, 3, 1), model(x), atol=1e-4)
