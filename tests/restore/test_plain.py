"""Models that are simply applied: their own output is delivered, whatever its size or channels."""

import numpy as np
import pikepdf
import pytest
from PIL import Image

import legibly
from legibly.errors import InputError
from legibly.network import Model, Network, layers


def averaging(inputs, outputs, scale=1, **options):
    """Each output pixel is the mean of the channels of the input pixel under it."""
    conv = layers.conv("conv", (1, 1, inputs, outputs * scale**2), **options)
    conv.weights["filters"][...] = 1 / inputs
    return Model(Network([conv, layers.depth_to_space("up", scale)]))


@pytest.fixture
def pixels(rng):
    return 3 * rng.integers(0, 86, (40, 50, 3), np.uint8)


def test_an_upscaler_sets_the_scale_and_the_result_is_called_unchecked(pixels):
    result = legibly.examine(pixels, averaging(1, 1, scale=2))
    np.testing.assert_array_equal(result.image, pixels.repeat(2, 0).repeat(2, 1))
    assert result.reason.startswith("not checked")
    with pytest.raises(InputError, match="enlarges 2 times"):
        legibly.deblur(pixels, averaging(1, 1, scale=2), scale=3)


@pytest.mark.parametrize(
    ("region", "area"), [((5, 10, 20, 30), np.s_[20:60, 10:40]), ((60, 0, 70, 9), np.s_[:0])]
)
def test_outside_its_regions_an_upscaler_gives_way_to_interpolation(pixels, region, area):
    expected = legibly.deblur(pixels, averaging(1, 1), scale=2)
    expected[area] = pixels.repeat(2, 0).repeat(2, 1)[area]
    np.testing.assert_array_equal(legibly.deblur(pixels, averaging(1, 1, 2), regions=[region]), expected)


def test_an_upscaled_pdf_keeps_the_size_of_its_page(pixels, tmp_path):
    Image.fromarray(pixels).save(tmp_path / "a.pdf")
    with pikepdf.open(legibly.deblur_file(tmp_path / "a.pdf", model=averaging(3, 3, 3)).output) as pdf:
        (image,) = pdf.pages[0].Resources.XObject.values()
        assert (image.Width, image.Height, pdf.pages[0].MediaBox[2]) == (150, 120, 50)


def test_one_output_channel_fills_a_colour_page(pixels):
    np.testing.assert_array_equal(
        legibly.deblur(pixels, averaging(3, 1)), np.dstack([pixels.mean(axis=2)] * 3)
    )


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (averaging(1, 1, scale=8), "up to 4 times"),
        (averaging(1, 1, stride=2), "cuts or shrinks"),
        (averaging(3, 2), "turns 3 channels into 2"),
        (averaging(4, 4), "turns 4 channels into 4"),
    ],
)
def test_a_model_whose_output_is_no_page_is_refused(pixels, model, message):
    with pytest.raises(InputError, match=message):
        legibly.deblur(pixels, model)
