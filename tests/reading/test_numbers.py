"""A number is given whole, or marked."""

import numpy as np
import pytest
from scipy import ndimage

import legibly
from legibly.files.lines import Line
from legibly.pp_ocr import Character
from legibly.reading.quads import of_box
from legibly.reading.words import words_of
from tests.reading.pages import box_of, letter


def test_a_number_whose_first_digit_lies_in_a_box_is_marked():
    characters = [Character(each, (110 + 15 * index) / 300, 1) for index, each in enumerate("40891 paid")]
    words = words_of(characters, of_box((0, 0, 300, 30)), np.array([[0, 0, 92, 30]]))
    assert Line.of(words).text == "[unreadable] paid"


def test_a_number_that_a_region_cuts_is_marked():
    left, _, right, _ = box_of("38.50")
    result = legibly.examine(letter(), text=True, regions=[(0, 80, left + (right - left) * 3 // 4, 120)])
    assert result.text.strip() == "Please pay [unreadable]"


@pytest.mark.parametrize("sigma", [4, 5])
def test_a_smudged_number_in_a_sharp_line_is_not_left_out_in_silence(sigma):
    pixels, (left, top, right, bottom) = np.array(letter()), box_of("38.50")
    area = np.s_[top - 5 : bottom + 5, left - 3 : right + 3]
    pixels[area] = ndimage.gaussian_filter(pixels[area], sigma)
    line = legibly.examine(pixels, text=True).text.splitlines()[1]
    assert "[unreadable]" in line or "38.50" in line
