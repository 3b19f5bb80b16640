import numpy as np
import pytest
from scipy import ndimage

from legibly.restore import Verdict, restore
from legibly.restore.double_image import strongest_echo
from legibly.restore.thresholds import ECHO
from tests.restore.samples import page, psnr, stored


def doubled(image, shift):
    copies = (ndimage.shift(image, side * np.array(shift), order=1, mode="nearest") for side in (-0.5, 0.5))
    return ndimage.gaussian_filter(sum(copies) / 2, 0.7)


@pytest.mark.parametrize("shift", [(0, 13.4), (9.5, 4), (12, -15)])
def test_the_shift_is_found_to_a_fraction_of_a_pixel(shift):
    echo = strongest_echo(stored(doubled(page("digits"), shift)) / 255, text_height=22)
    assert echo.strength > ECHO
    assert min(np.linalg.norm(side * np.array(echo.shift) - shift) for side in (-1, 1)) < 0.4


def test_text_that_repeats_is_no_double_image():
    lines = page("digits", (256, 256), 14)[:20]
    two_lines = np.vstack([np.ones((100, 256)), lines, lines, np.ones((100, 256))])
    row_of_letters = np.tile(page()[:256, 100:112], (1, 22))
    for image in page(), two_lines, row_of_letters:
        assert strongest_echo(stored(image) / 255, text_height=14).strength < ECHO


@pytest.mark.parametrize("shift", [(0, 14), (6, 16)])
def test_two_sharp_copies_become_one(restorer, shift):
    truth = page("digits", (224, 320), 20)
    result = restore(stored(doubled(truth, shift)), restorer)
    assert result.verdict == Verdict.RESTORED
    assert psnr(result.image, truth) > psnr(stored(doubled(truth, shift)), truth) + 6
