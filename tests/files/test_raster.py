import numpy as np
import pytest
from PIL import Image, ImageOps

from legibly.files.raster import Raster, as_stored, upright


@pytest.mark.parametrize("orientation", range(1, 9))
def test_turns_agree_with_pillow_and_can_be_undone(rng, orientation):
    stored = rng.integers(0, 256, (3, 5), np.uint8)
    image = Image.fromarray(stored)
    image.getexif()[274] = orientation
    assert np.array_equal(upright(stored, orientation), ImageOps.exif_transpose(image))
    assert np.array_equal(as_stored(upright(stored, orientation), orientation), stored)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("cmyk", [False, True])
def test_pixels_that_look_the_same_keep_their_samples(rng, dtype, cmyk):
    raster = Raster.of(rng.integers(0, np.iinfo(dtype).max + 1, (300, 400, 4), dtype), cmyk)
    assert np.array_equal(raster.with_visible(raster.visible()).samples(), raster.samples())


def test_cmyk_shows_any_colour_it_is_given(rng):
    raster = Raster.of(rng.integers(0, 256, (40, 40, 4), np.uint8), cmyk=True)
    wanted = rng.integers(0, 256, (40, 40, 3), np.uint8)
    assert np.abs(raster.with_visible(wanted).visible().astype(int) - wanted).max() <= 1


def test_black_text_stays_on_the_black_plate():
    inks = np.array([[[0, 0, 0, 0], [0, 0, 0, 120], [0, 0, 0, 255]]], np.uint8)
    darker = Raster(inks).with_visible(np.full((1, 3, 3), 55, np.uint8))
    assert darker.colour.tolist() == [[[0, 0, 0, 200]] * 3]


def test_what_is_hidden_under_alpha_is_neither_seen_nor_changed():
    raster = Raster.of(np.array([[[7, 0], [0, 255], [155, 128]]], np.uint8))
    assert raster.visible().tolist() == [[255, 0, 205]]
    changed = raster.with_visible(np.array([[10, 20, 155]], np.uint8))
    assert changed.samples().tolist() == [[[7, 0], [20, 255], [56, 128]]]


@pytest.mark.parametrize("ink", [(0,), (20, 30, 120)])
def test_text_that_is_drawn_by_alpha_alone_comes_back_at_full_strength(ink):
    blurred, sharp = (
        np.array([row], np.uint8)[..., None] for row in ([0, 60, 130, 60, 9], [0, 0, 255, 0, 9])
    )
    colour = np.full((1, 5, len(ink)), ink, np.uint8)
    result = Raster(colour, blurred).with_visible(Raster(colour, sharp).visible())
    assert np.array_equal(result.alpha, sharp)
    assert np.array_equal(result.colour, colour)
