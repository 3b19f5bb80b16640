import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from legibly.data import open_dataset
from legibly.data.build import write_dataset
from legibly.data.store import Cropping, Entry
from legibly.errors import InputError, OutputError


def entries(count, side=8):
    for number in range(count):
        yield Entry(str(number), number == 0, [(0, 0)], np.full((side, side), number, np.uint8))


@pytest.fixture
def copy(fixtures, tmp_path):
    return shutil.copytree(fixtures / "dataset_v1", tmp_path / "copy")


def test_format_1_still_opens(fixtures):
    # Image n is 8×12: its sharp pixels count up from 100 n, and its damaged ones, in 16 bits, are half that.
    dataset = open_dataset(fixtures / "dataset_v1")
    assert (dataset.recipe, len(dataset.train), len(dataset.validation)) == ("pairs", 2, 1)
    damaged, sharp = dataset.validation.batch([0], seed=0)
    expected = (100 + np.arange(96).reshape(8, 12)[:, 4:]) / 255
    np.testing.assert_allclose(sharp[0, ..., 0], expected, atol=1e-6)
    np.testing.assert_allclose(damaged[0, ..., 0], expected / 2, atol=1e-5)
    assert dataset.examples()[0][1].shape == (8, 12, 1)


def test_a_later_format_is_refused(copy):
    (copy / "dataset.json").write_text('{"format_version": 3}')
    with pytest.raises(InputError, match="format 3"):
        open_dataset(copy)


@pytest.mark.parametrize("name", ["dataset.json", "index.npz", "sharp.bin", "damaged.bin"])
@pytest.mark.parametrize("length", [None, 0, 50])
def test_a_missing_or_cut_file_is_one_sentence(copy, name, length):
    path = copy / name
    path.unlink() if length is None else path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(InputError, match=r"damaged|not a dataset"):
        open_dataset(copy)


def test_a_folder_with_contents_is_never_replaced(tmp_path):
    (tmp_path / "mine.txt").write_text("keep")
    for target in (tmp_path, tmp_path / "mine.txt"):
        with pytest.raises(OutputError, match="already exists"):
            write_dataset(target, "camera", Cropping(8), entries(2))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["keep"]


def test_a_failure_leaves_nothing_behind(tmp_path):
    with pytest.raises(InputError, match="train"):
        write_dataset(tmp_path / "out", "camera", Cropping(8), entries(1))
    assert not list(tmp_path.iterdir())


def test_memory_does_not_grow_with_the_data(tmp_path):
    tracemalloc.start()
    write_dataset(tmp_path, "camera", Cropping(8), entries(100, side=700))
    open_dataset(tmp_path).train.sharp_crops(range(99), 0, 8)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < (tmp_path / "sharp.bin").stat().st_size / 5


def test_the_current_folder_is_filled_and_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_dataset(Path(), "camera", Cropping(8), entries(2))
    assert {path.name for path in Path().iterdir()} == {
        "contact-sheet.png",
        "dataset.json",
        "index.npz",
        "sharp.bin",
    }
