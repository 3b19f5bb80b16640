"""The v7 fixture is GNU Octave's, from make_text_imdb.m. The v7.3 one is hdf5storage's copy of it."""

import numpy as np
import pytest
from scipy.io import savemat

from legibly.data import open_dataset
from legibly.data.imdb import from_imdb
from legibly.errors import InputError

NAMES = ["text_imdb_v7.mat", "text_imdb_v73.mat"]
TILES = np.full((64, 64, 1, 2), -0.2)
IMAGES = {"data": TILES, "label": TILES, "set": [1, 2]}


@pytest.mark.parametrize("name", NAMES)
def test_tiles_split_and_examples_arrive_upright_in_0_to_1(fixtures, tmp_path, name):
    from_imdb(fixtures / name, tmp_path)
    dataset = open_dataset(tmp_path)
    assert (dataset.recipe, len(dataset.train), len(dataset.validation)) == ("practical", 3, 2)
    row, column = np.mgrid[:64, :64]
    damaged, sharp = dataset.validation.batch([1], 0)
    np.testing.assert_allclose(damaged[0, ..., 0], 1 - (row + 2 * column + 40) / 255, atol=1e-5)
    np.testing.assert_allclose(sharp[0, ..., 0], 1 - (row + 2 * column + 40) / 510, atol=1e-5)
    (blurred, _), (_, second) = dataset.examples()
    np.testing.assert_allclose(blurred[..., 0], 1 - (row + 2 * column)[:20, :30] / 255, atol=1e-5)
    assert second.shape == (24, 16, 1)


@pytest.mark.parametrize(("count", "shape"), [(0, (64, 64, 1)), (1, (5, 7, 1))])
def test_a_file_saved_as_one_struct_with_one_example_or_none_is_read(tmp_path, count, shape):
    cells = np.empty(count, object)
    cells.fill(np.zeros((5, 7)))
    savemat(tmp_path / "a.mat", {"imdb": {"images": IMAGES, "examples": {"blurred": cells, "sharp": cells}}})
    from_imdb(tmp_path / "a.mat", tmp_path / "out")
    assert [sharp.shape for _, sharp in open_dataset(tmp_path / "out").examples()] == [shape]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"net": 1}, "lacks"),
        ({"images": 1}, "not laid out"),
        ({"images": IMAGES | {"data": TILES + 1}}, "from −1"),
        ({"images": IMAGES | {"label": TILES * np.nan}}, "from −1"),
        ({"images": IMAGES | {"label": TILES[:32]}}, "64×64"),
        ({"images": IMAGES | {"set": [1, 1]}}, "some 2"),
    ],
)
def test_other_contents_are_refused(tmp_path, contents, message):
    savemat(tmp_path / "a.mat", contents)
    with pytest.raises(InputError, match=message):
        from_imdb(tmp_path / "a.mat", tmp_path / "out")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("length", [0, 60, 2000])
def test_a_cut_file_is_called_damaged(fixtures, tmp_path, name, length):
    (tmp_path / name).write_bytes((fixtures / name).read_bytes()[:length])
    with pytest.raises(InputError, match="damaged"):
        from_imdb(tmp_path / name, tmp_path / "out")
