"""Wrong numbers, faint marks and other scripts, with the shipped networks."""

import cv2
import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from legibly.restore import Progress, RestoreSettings, Verdict, restore
from legibly.restore.checker import Risk
from legibly.restore.numbers import doubtful_numbers, find_numbers, read_numbers, reading_direction
from legibly.restore.words import boxes_round_words, label_words, painted
from tests.restore.samples import boxed, defocused, page, psnr, stored

NUMBERS = "2810063", "9515.69", "4238.61", "7662.50"
GRID = 20, 32  # the cells of `column_of_numbers`


def column_of_numbers():
    """The middle of number n is at x = 75 and y = 26 + 36 n."""
    image = np.full((160, 256), 255, np.uint8)
    for n, text in enumerate(NUMBERS):
        cv2.putText(image, text, (30, 34 + 36 * n), cv2.FONT_HERSHEY_DUPLEX, 0.75, 0, 1, cv2.LINE_AA)
    return image / np.float32(255)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("is_negative", [False, True])
def test_the_recogniser_hesitates_over_a_malformed_digit_alone(turns, is_negative):
    image, digits = column_of_numbers(), np.s_[50:74, 30:62]
    image[digits] = ndimage.gaussian_filter(np.minimum(image[digits], image[14:38, 30:62]), 2.2)
    image = np.rot90(1 - image if is_negative else image, turns).copy()
    everywhere = np.ones(np.array(image.shape) // 8, bool)
    numbers = list(find_numbers(label_words(image, everywhere, 22), 0.1 * everywhere, everywhere, 22))
    direction = reading_direction(image, numbers)
    assert abs((direction + 90 * turns + 180) % 360 - 180) < 5
    *clean, malformed = sorted(number.hesitation for number in read_numbers(image, numbers, Progress()))
    assert len(clean) == 3
    assert max(clean) < 0.002 < 0.01 < malformed


def test_a_word_that_was_taken_for_a_number_is_not_judged_as_one():
    image, everywhere = np.full((64, 320), 255, np.uint8), np.ones((8, 40), bool)
    for x, text in (20, "library"), (180, "4238"):
        cv2.putText(image, text, (x, 40), cv2.FONT_HERSHEY_DUPLEX, 0.75, 0, 1, cv2.LINE_AA)
    image = image / np.float32(255)
    found = list(find_numbers(label_words(image, everywhere, 22), 0.5 * everywhere, everywhere, 22))
    (number,) = read_numbers(image, found, Progress())
    assert (len(found), number.middle[0] > 180) == (2, True)


def test_the_word_beside_a_doubtful_number_is_not_doubted_with_it():
    image, number = np.full((64, 320), 255, np.uint8), np.zeros((8, 40), np.float32)
    for x, text in (28, "4238"), (92, "minimum"):
        cv2.putText(image, text, (x, 40), cv2.FONT_HERSHEY_DUPLEX, 0.75, 0, 1, cv2.LINE_AA)
    image = ndimage.gaussian_filter(image / np.float32(255), 0.7)
    number[2:6, 1:12] = 1
    doubted = doubtful_numbers(image, Risk(number, number), np.ones((8, 40), bool), 22, Progress())
    assert doubted[4, 3:9].all()
    assert not doubted[:, 11:].any()


@pytest.mark.parametrize(
    "first_letter", ["א", "ა", "ա", "ب"], ids=["Hebrew", "Georgian", "Armenian", "Arabic"]
)
def test_a_script_that_the_recogniser_cannot_read_is_restored_with_no_box(restorer, first_letter, rng):
    font = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 22)
    image = Image.new("L", (320, 224), 255)
    for row in range(6):
        words = ("".join(chr(ord(first_letter) + n) for n in rng.integers(17, size=4)) for _ in range(4))
        ImageDraw.Draw(image).text((24, 20 + 31 * row), " ".join(words), 0, font)
    assert restore(stored(defocused(np.asarray(image) / 255, 3)), restorer).verdict == Verdict.RESTORED


def test_a_box_takes_a_whole_number_and_spares_its_neighbours():
    image, mask = column_of_numbers(), np.zeros(GRID, bool)
    mask[7:9, 4:9] = True
    covered = np.kron(
        painted(boxes_round_words(mask, image, ~np.zeros(GRID, bool), 22), GRID), np.ones((8, 8))
    )
    shares = [covered[top : top + 36][image[top : top + 36] < 0.5].mean() for top in range(8, 150, 36)]
    assert shares == [0, 1, 0, 0]


def test_digits_that_denoising_has_ruined_are_boxed_and_left_as_they_were(restorer):
    blurred = stored(ndimage.gaussian_filter(page("digits", (224, 320), 17), 2.8), noise=10)
    damaged = cv2.fastNlMeansDenoising(blurred, h=16)
    result = restore(damaged, restorer)
    assert result.verdict == Verdict.UNRELIABLE
    assert boxed(result)[page("digits", (224, 320), 17) < 0.5].mean() > 0.5
    assert np.array_equal(result.image[boxed(result)], damaged[boxed(result)])


def test_overexposed_digits_are_restored_with_no_box(restorer):
    truth = page("digits", (224, 320))
    damaged = stored(1.17 * defocused(0.1 + 0.85 * truth, 3))
    result = restore(damaged, restorer)
    assert result.verdict == Verdict.RESTORED
    assert psnr(result.image, truth) > psnr(damaged, truth) + 3


@pytest.mark.parametrize("mark", ["strike-through", "ring"])
def test_light_pencil_over_print_shows_as_much_as_it_did(restorer, mark):
    text, pencil = page(shape=(200, 416)), np.zeros((200, 416), np.uint8)
    row = 40 + int(ndimage.gaussian_filter1d(text.mean(axis=1), 3)[40:120].argmin())
    if mark == "ring":
        cv2.ellipse(pencil, (200, row), (90, 16), 0, 0, 360, 255, 1, cv2.LINE_AA)
    else:
        cv2.line(pencil, (40, row), (360, row + 2), 255, 1, cv2.LINE_AA)
    plain, marked = (stored(defocused(0.94 * text * (1 - d * pencil / 255), 3), noise=2) for d in (0, 0.22))
    among_letters = (pencil > 128) & (text > 0.95) & (ndimage.minimum_filter(text, 9) < 0.5)
    before = (plain - marked.astype(float))[among_letters].mean()
    after = (restore(plain, restorer).image - restore(marked, restorer).image.astype(float))[
        among_letters
    ].mean()
    assert after > before


def test_digits_under_broad_bent_moire_are_restored_with_no_box(restorer):
    text = page("digits", (224, 320))
    y, x = np.indices(text.shape)
    stripes = 1 + 0.08 * np.sin(0.4 * x + 0.1 * y + 3e-4 * (x - 160) ** 2)
    result = restore(stored(0.87 * defocused(text, 3.5) * stripes), restorer)
    assert result.verdict == Verdict.RESTORED
    assert psnr(result.image, 0.87 * text) > 24


def test_show_through_behind_blurred_text_gets_little_stronger(restorer):
    front, back = page("digits", (224, 320)), ndimage.gaussian_filter(page(shape=(224, 320))[:, ::-1], 0.8)
    damaged = stored(0.94 * defocused(front * (0.75 + 0.25 * back), 3))
    result, paper = restore(damaged, restorer), ndimage.minimum_filter(front, 15) > 0.95
    assert result.changed
    assert result.image[paper].std() < 1.3 * damaged[paper].std()


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_page_that_lies_sideways_or_upside_down_is_restored_as_well_as_an_upright_one(restorer, turns):
    text = page(shape=(256, 256), height=19)
    damaged = stored(defocused(text, 4.5), noise=5)
    upright, turned = (
        restore(np.rot90(damaged, n), restorer, RestoreSettings(guess=True)) for n in (0, turns)
    )
    assert psnr(np.rot90(turned.image, -turns), text) > psnr(upright.image, text) - 1


def test_a_tone_curve_is_not_taken_for_moire(restorer):
    text = 0.2 + 0.6 * page()
    result = restore(stored(defocused(text**2.2, 3.5) ** (1 / 2.2)), restorer)
    assert abs(np.median(result.image[text > 0.79]) - 0.8 * 255) <= 2


def test_moire_behind_blurred_text_gets_no_stronger(restorer):
    text = page("digits", (224, 320))
    pattern = 0.04 * (1 + np.sin(np.indices(text.shape).sum(axis=0) * 0.7))
    damaged = stored(0.94 * defocused(text, 3) * (1 - pattern))
    result, paper = restore(damaged, restorer), ndimage.minimum_filter(text, 15) > 0.95
    assert result.changed
    assert result.image[paper].std() < 1.1 * damaged[paper].std()
