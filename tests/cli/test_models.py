"""`train`, `evaluate`, `describe` and `export`."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

from legibly import export_onnx, load
from legibly.cli import app
from legibly.cli.models import open_model
from legibly.data import open_dataset
from legibly.data.imdb import from_imdb
from legibly.errors import InputError, OutputError
from legibly.network import Model, Network, layers
from legibly.training.run import Run

TESTS = Path(__file__).parents[1]
PRACTICAL, GRAPH = (TESTS / "network" / "fixtures" / name for name in ("net-epoch-1.mat", "graph.mat"))
PLAIN = "--value-range", 0, 1, "--predicts", "image"


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(autouse=True)
def in_a_folder_with_tiles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    from_imdb(TESTS / "data" / "fixtures" / "text_imdb_v7.mat", Path("tiles"))


def test_with_no_dataset_pages_are_generated_and_kept_for_resuming(monkeypatch):
    monkeypatch.setattr("legibly.data.practical.PAGES", 2)
    assert run("train", "--epochs", 1).startswith("Epoch 1:")
    assert open_dataset("runs/small/dataset").recipe == "practical"
    assert run("train", "--epochs", 2).startswith("Epoch 2:")


def test_options_reach_the_settings_and_a_mat_can_be_fine_tuned():
    rates = "--learning-rate", 0.002, "--learning-rate", 0
    run("train", "tiles", "--from", GRAPH, *PLAIN, "--epochs", 1, *rates, "--rate-multiplier", "first=0.5")
    snapshot = Run(Path("runs/tuned")).latest({})
    expected = {"optimizer": "adam", "learning_rate": [0.002, 0], "rate_multipliers": {"first": 0.5}}
    assert {name: snapshot.settings[name] for name in expected} == expected
    assert snapshot.model.preprocessing.value_range == (0, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "shipped", "--network", "small"], "leave out"),
        (["--rate-multiplier", "0.1"], "NAME=FACTOR"),
    ],
)
def test_mistaken_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        run("train", "tiles", *options)


def test_evaluate_prints_a_table_or_json_and_keeps_an_earlier_report():
    run("export", GRAPH, *PLAIN, "-o", "[red].safetensors")
    command = "evaluate", "tiles", "--model", GRAPH, "--model", "[red].safetensors", *PLAIN, "--no-ocr"
    *_, mat, converted = map(json.loads, run(*command, "--json").splitlines())
    assert converted == {**mat, "name": "[red].safetensors"}
    last_line = run(*command, "--report", "report.html").splitlines()[-1]
    assert last_line.split() == ["[red].safetensors", f"{mat['psnr']:.2f}", f"{mat['ssim']:.4f}"]
    assert "[red].safetensors: worst" in Path("report.html").read_text()
    with pytest.raises(OutputError, match="already exists"):
        run(*command, "--report", "report.html")


def test_describe_takes_a_name_a_file_or_nothing():
    assert "1×10×20×32" in run("describe", "small", "--size", 10, 20)
    assert "1×32×40×1" in run("describe", "unet", "--size", 30, 40)
    assert "Black is" not in run("describe", GRAPH)
    assert "Black is 0 and white is 1. It predicts the image." in run("describe", GRAPH, *PLAIN)
    assert load().network.output in run("describe")


def test_export_replaces_a_file_only_when_told():
    Path("model.onnx").write_bytes(b"mine")
    with pytest.raises(OutputError, match="already exists"):
        run("export", PRACTICAL, "-o", "model.onnx")
    assert Path("model.onnx").read_bytes() == b"mine"
    run("export", PRACTICAL, "-o", "model.onnx", "--overwrite")
    assert b"restored" in Path("model.onnx").read_bytes()
    with pytest.raises(InputError, match="must end in"):
        run("export", "-o", "model.pt")


def test_a_folder_called_shipped_does_not_hide_the_shipped_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shipped").mkdir()
    (tmp_path / "small").mkdir()
    assert open_model("shipped").quick.digest == load("quick").digest
    assert "prediction" in run("describe", "small")
    with pytest.raises(InputError, match="There is no model file"):
        load("./shipped")


def test_loading_the_shipped_model_does_not_read_the_quick_one(monkeypatch):
    monkeypatch.setattr("legibly.network.formats.loading.QUICK", Path("missing"))
    model = load("shipped")
    with pytest.raises(InputError, match="no model file at missing"):
        _ = model.quick


def test_an_onnx_file_is_described_converted_and_applied(rng):
    network = Network([layers.conv("conv", (3, 3, 1, 4)), layers.prelu("prelu"), layers.depth_to_space("up")])
    export_onnx(Model(network), "net.onnx")
    assert "prelu" in run("describe", "net.onnx")
    run("export", "net.onnx", "-o", "net.safetensors")
    assert load("net.safetensors").digest == load("net.onnx").digest
    page = rng.integers(0, 256, (20, 30), np.uint8)
    Image.fromarray(page).save("page.png")
    run("deblur", "page.png", "--model", "net.onnx", "-o", "large.png")
    expected = Model(network)(page[None, ..., None] / np.float32(255))[0, ..., 0].clip(0, 1) * 255
    with Image.open("large.png") as written:
        np.testing.assert_allclose(written, expected, atol=0.51)
