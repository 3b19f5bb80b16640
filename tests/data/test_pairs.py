import numpy as np
import pytest
import torch

from legibly.data import open_dataset
from legibly.data.pairs import from_pairs
from legibly.errors import InputError


@pytest.fixture
def build(tmp_path):
    return lambda **options: from_pairs(tmp_path / "damaged", tmp_path / "sharp", tmp_path / "out", **options)


@pytest.fixture
def twins(save, page):
    def twins(*names):
        for number, name in enumerate(names):
            save(f"sharp/{name}", page[number:])
            save(f"damaged/{name}", page[number:] // 2)

    return twins


def test_depths_colours_sizes_and_suffixes_can_be_mixed(save, rng, build, tmp_path):
    colour, deep = rng.integers(0, 256, (200, 150, 3), np.uint8), rng.integers(0, 65536, (40, 50), np.uint16)
    save("sharp/a.png", colour)
    save("damaged/a.TIF", ~colour)
    save("sharp/b.png", deep)
    save("damaged/b.png", ~deep)
    build(align=False)
    dataset = open_dataset(tmp_path / "out")
    for split in (dataset.train, dataset.validation):
        damaged, sharp = split.batch(range(len(split)), seed=5)
        assert damaged.shape == (len(split), 128, 128, 3)
        torch.testing.assert_close(damaged, 1 - sharp)
    np.testing.assert_allclose(dataset.examples()[0][1][..., 2], deep / 65535, atol=1e-7)


def test_orphans_unequal_sizes_and_shifts_are_reported_by_name(save, twins, page, build, caplog):
    twins("a.png", "z.png")
    save("sharp/only sharp.png", page)
    save("damaged/only damaged.png", page)
    save("sharp/size.png", page[:, 5:])
    save("damaged/size.png", page[:, 9:])
    save("sharp/shift.png", page[::-1])
    save("damaged/shift.png", np.roll(page[::-1], 4, axis=1))
    store = build()
    assert store.documents == {"train": ["a", "shift"], "validation": ["z"]}
    np.testing.assert_array_equal(store.sharp[1], store.damaged[1])
    expected = ["only damaged.png", "only sharp.png", "391×300 and its twin 395×300", "by up to 4.0 pixels"]
    assert all(part in message for part, message in zip(expected, caplog.messages, strict=True))


def test_a_pair_that_is_left_out_does_not_empty_the_validation_set(save, twins, page, build):
    save("sharp/z.png", page[:, 5:])
    save("damaged/z.png", page[:, 9:])
    with pytest.raises(InputError, match="has the size of its twin"):
        build()
    twins("a.png", "b.png")
    assert build(align=False).documents == {"train": ["a"], "validation": ["b"]}


@pytest.mark.parametrize("coloured", ["sharp", "damaged"])
def test_colour_on_one_side_gives_both_three_channels(save, twins, page, build, tmp_path, coloured):
    twins("a.png", "b.png")
    save(f"{coloured}/a.png", np.dstack([page, page, page // 2]))
    build(align=False)
    assert [half.shape[3] for half in open_dataset(tmp_path / "out").train.batch([0], 0)] == [3, 3]
    with pytest.raises(InputError, match="crop must be"):
        open_dataset(tmp_path / "out", crop=0)


def test_pairs_that_share_a_folder_or_a_sharp_image_stay_together(save, twins, page, build):
    twins("a.png", "book/1.png", "book/2.png")
    save("sharp/z.png", page)
    save("damaged/z.png", page // 3)
    store = build()
    assert store.documents == {"train": ["a"], "validation": ["book/"]}
    assert set(store.train[:, 0]) == {0, 3}


def test_the_damaged_folder_may_lie_inside_the_sharp_one(save, page, tmp_path, caplog):
    for name, image in {"a.png": page, "b.png": page.T}.items():
        save(f"sharp/{name}", image)
        save(f"sharp/blurred/{name}", image // 2)
    assert len(from_pairs(tmp_path / "sharp/blurred", tmp_path / "sharp", tmp_path / "out").sharp) == 2
    assert not caplog.messages


def test_unclear_or_absent_twins_are_refused(save, page, build):
    save("sharp/a.png", page)
    save("damaged/b.png", page)
    with pytest.raises(InputError, match="has the name of"):
        build()
    save("damaged/b.jpg", page)
    with pytest.raises(InputError, match="differ only in suffix"):
        build()
