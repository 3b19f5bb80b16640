"""Fine-tuning and exporting a model that takes guides."""

import numpy as np
import onnxruntime
import pytest
import torch

import legibly
from legibly.blocks import L2_LOSS, Block
from legibly.data.build import from_pages
from legibly.network import GuidedModel, chain
from legibly.network.formats.onnx.export import export_onnx
from legibly.training import Settings, Step
from legibly.training.guided import with_doubt


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera") / "pages"
    from_pages([], folder, "camera", generated=4)
    return folder


def test_doubt_is_drawn_to_the_error_and_leaves_the_answer_alone(rng):
    y, r = rng.normal(size=(2, 5, 5, 2)), rng.normal(size=(2, 5, 5, 1))
    answer, doubt = np.moveaxis(with_doubt(L2_LOSS).backward(y, r, 1.0), 3, 0)
    np.testing.assert_allclose(answer, L2_LOSS.backward(y[..., :1], r)[..., 0])
    np.testing.assert_array_equal(doubt > 0, y[..., 1] > abs(y[..., 0] - r[..., 0]))


def test_a_second_channel_of_the_label_says_how_much_an_error_is_doubted():
    y, r = np.full((1, 1, 2, 2), [0.5, 0.1]), np.array([[[[0, 1], [0, 0.2]]]])
    counted, discounted = with_doubt(Block("none", None, lambda y, r, p: 0 * y)).backward(y, r, 1.0)[
        0, 0, :, 1
    ]
    assert (counted < 0, discounted) == (True, 0)


def test_muon_follows_pytorchs_on_inner_filters_and_resumes(rng):
    network, x = chain([(3, 3, 1, 16), (3, 3, 16, 16), (3, 3, 16, 1)]), rng.random((2, 9, 9, 1), np.float32)
    twin = torch.tensor(network.weights["conv2.filters"]).view(-1, 16)
    reference = torch.optim.Muon([twin], 2e-3, 0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw")
    memory = {}
    for _ in range(3):
        step = Step(network, Settings(optimizer="muon"))
        step.recall(memory)
        step(x, 1 - x)
        twin.grad, memory = step.weights["conv2.filters"].grad.view(-1, 16), step.memory()
        reference.step()
    np.testing.assert_allclose(network.weights["conv2.filters"].reshape(-1, 16), twin, atol=1e-7)
    assert memory["conv1.filters/step"] == 3


def test_the_shipped_model_is_fine_tuned_and_still_restores(pages, tmp_path):
    start, epochs = legibly.load(), []
    legibly.train(start, pages, run=tmp_path, epochs=1, epoch_size=8, batch_size=4, on_epoch=epochs.append)
    tuned = legibly.load(tmp_path / "last.safetensors")
    assert isinstance(tuned, GuidedModel)
    assert tuned.digest != start.digest
    assert tuned.quick is None  # it has not learnt what the other has
    assert epochs[1].val_psnr == pytest.approx(epochs[0].val_psnr, abs=1)
    assert epochs[0].val_psnr > epochs[0].input_psnr


def test_the_shipped_model_exports_as_its_blind_pass(rng, tmp_path):
    model = legibly.load()
    export_onnx(model, tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    for height, width in (37, 50), (64, 96):
        x = rng.random((1, height, width, 1), np.float32)
        (y,) = session.run(None, {"damaged": x.transpose(0, 3, 1, 2)})
        np.testing.assert_allclose(y.transpose(0, 2, 3, 1), model(x), atol=1e-4)
