import numpy as np
import pytest
import torch
from PIL import Image

from legibly.data import open_dataset
from legibly.data.pairs import from_pairs
from legibly.errors import InputError
from legibly.files import images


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


@pytest.mark.parametrize(("coloured", "channels"), [("sharp", [3, 3]), ("damaged", [3, 1])])
def test_a_grey_target_stays_grey(save, twins, page, build, tmp_path, coloured, channels):
    twins("a.png", "b.png")
    save(f"{coloured}/a.png", np.dstack([page, page, page // 2]))
    build(align=False)
    assert [half.shape[3] for half in open_dataset(tmp_path / "out").train.batch([0], 0)] == channels
    with pytest.raises(InputError, match="crop must be"):
        open_dataset(tmp_path / "out", crop=0)


@pytest.mark.parametrize("scale", [2, 3])
def test_a_smaller_twin_is_cut_at_the_same_places(save, page, build, tmp_path, caplog, scale):
    for name, small in {"a": page[:150, :100], "tiny": page[40:80, 40:90], "z": page[100:200]}.items():
        save(f"damaged/{name}.png", small)
        save(f"sharp/{name}.png", np.pad(small.repeat(scale, 0).repeat(scale, 1), (0, 1)))  # an odd size
    save("damaged/same.png", page)
    save("sharp/same.png", page)
    assert build().scale == scale
    assert ["same.png" in message for message in caplog.messages] == [True]
    dataset = open_dataset(tmp_path / "out")
    whole = [image[None] for image in dataset.examples()[0]]
    for damaged, sharp in dataset.train.batch(range(len(dataset.train)), seed=1), whole:
        np.testing.assert_array_equal(np.asarray(damaged).repeat(scale, 1).repeat(scale, 2), sharp)


def test_each_image_is_decoded_once_and_measured_upright(save, twins, page, build, tmp_path, monkeypatch):
    twins("a.png", "b.png")
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(page)).save(tmp_path / "damaged/a.png", exif=exif)
    decoded, upright_on_white = [], images.upright_on_white
    monkeypatch.setattr(
        images, "upright_on_white", lambda *given: decoded.append(1) or upright_on_white(*given)
    )
    assert len(build().sharp) == 2
    assert len(decoded) == 4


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
