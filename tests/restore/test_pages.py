"""Whole pages, through the shipped model."""

import cv2
import numpy as np
import pytest
from scipy import ndimage, signal

import legibly
from legibly.data import Blurs, generate_page, random_kernels
from legibly.errors import InputError
from legibly.network import Model, small
from legibly.network.formats.loading import SHIPPED
from legibly.restore import RestoreSettings, Verdict, blur_field, cells, restore, restorer_for
from legibly.restore import restorer as restorer_module
from tests.restore.samples import boxed, defocused, page, psnr, stored


def test_defocus_is_undone(restorer):
    blurred = stored(defocused(page(), 3))
    result = restore(blurred, restorer)
    assert (result.verdict, result.changed, result.unreliable) == (Verdict.RESTORED, True, ())
    assert psnr(result.image, page()) > psnr(blurred, page()) + 6


def test_a_shake_as_long_as_a_letter_is_undone(restorer, rng):
    shake = Blurs(gaussian=0, defocus=0, straight_shake=0, defocused_shake=0, in_focus=0, span=(19, 19))
    blurred = stored(ndimage.convolve(page(), random_kernels(1, rng, shake)[0], mode="nearest"))
    result = restore(blurred, restorer)
    assert result.verdict is Verdict.RESTORED
    assert psnr(result.image, page()) > psnr(blurred, page()) + 7


def test_large_text_is_restored_at_a_smaller_scale(restorer):
    sharp = page(shape=(800, 900), height=64)
    blurred = stored(ndimage.gaussian_filter(sharp, 5))
    result = restore(blurred, restorer)
    assert result.verdict is Verdict.RESTORED
    assert psnr(result.image, sharp) > psnr(blurred, sharp) + 5


def test_huge_letters_under_a_long_shake_are_restored(restorer, rng):
    shake = Blurs(gaussian=0, defocus=0, straight_shake=0, defocused_shake=0, in_focus=0, span=(17, 17))
    kernel = ndimage.zoom(random_kernels(1, rng, shake)[0], 4, order=1, grid_mode=True, mode="nearest")[
        1:, 1:
    ]
    sharp = page(shape=(900, 1100), height=170)
    blurred = stored(1 - signal.fftconvolve(1 - sharp, kernel / kernel.sum(), "same"))
    result = restore(blurred, restorer)
    assert result.verdict is Verdict.RESTORED
    assert psnr(result.image, sharp) > psnr(blurred, sharp) + 7


@pytest.mark.parametrize(("radius", "is_easy"), [(2, True), (5.5, False)])
def test_the_quick_network_stands_in_on_large_easy_pages_only(restorer, monkeypatch, radius, is_easy):
    monkeypatch.setattr(blur_field, "_SMALL_PAGE", 0)
    sharp = page(shape=(320, 600))
    blurred = stored(defocused(sharp, radius), noise=radius)
    without_quick = restorer_for(legibly.load(SHIPPED))
    both, alone = (restore(blurred, each).image for each in (restorer, without_quick))
    assert np.array_equal(both, alone) != is_easy
    assert psnr(both, sharp) > psnr(blurred, sharp) + 6


@pytest.mark.parametrize("radius", [0, 2, 5])
def test_a_qr_code_can_be_read_afterwards(restorer, radius):
    code = cv2.QRCodeEncoder.create().encode(text := "Invoice 2048, due -17.50") / 255
    sharp = page(shape=(480, 384))
    sharp[300:], side = 1, 5 * len(code)
    sharp[310 : 310 + side, 100 : 100 + side] = code.repeat(5, 0).repeat(5, 1)
    restored = restore(stored(defocused(sharp, radius)), restorer).image
    assert cv2.QRCodeDetector().detectAndDecode(restored[300:])[0] == text


@pytest.mark.parametrize("noise", [0, 4])
@pytest.mark.parametrize("kind", ["prose", "digits", "table", "form"])
def test_a_sharp_page_comes_back_as_it_was(restorer, kind, noise):
    pixels = stored(0.9 * page(kind), noise)
    result = restore(pixels, restorer)
    assert (result.verdict, result.changed) == (Verdict.SHARP, False)
    np.testing.assert_array_equal(result.image, pixels)


def test_the_sharp_half_of_a_page_stays_to_the_last_bit(restorer):
    sharp = page(shape=(320, 640))
    pixels = stored(np.hstack([sharp[:, :320], defocused(sharp, 2.5)[:, 320:]]))
    result = restore(pixels, restorer)
    np.testing.assert_array_equal(result.image[:, :256], pixels[:, :256])
    assert psnr(result.image[:, 352:], sharp[:, 352:]) > psnr(pixels[:, 352:], sharp[:, 352:]) + 5


def test_text_past_reading_is_left_alone_unless_a_guess_is_asked_for(restorer):
    pixels = stored(ndimage.gaussian_filter(page("digits"), 7), noise=3)
    result = restore(pixels, restorer)
    assert (result.verdict, result.changed) == (Verdict.UNRELIABLE, False)
    assert boxed(result)[page("digits") < 0.5].mean() > 0.98
    assert result.reason == "all of the text is too blurred to trust"
    guessed = restore(pixels, restorer, RestoreSettings(guess=True))
    assert (guessed.verdict, guessed.changed) == (Verdict.UNRELIABLE, True)


@pytest.mark.parametrize("sigma", [26, 34])
def test_huge_letters_past_reading_do_not_pass_for_sharp(restorer, sigma):
    pixels = stored(cv2.GaussianBlur(page(shape=(600, 900), height=100), (0, 0), sigma))
    assert restore(pixels, restorer).verdict is Verdict.UNRELIABLE


def test_the_worst_text_sets_the_verdict_and_gets_a_box(restorer):
    sharp = page(shape=(720, 384))
    pixels = stored(
        np.vstack([defocused(sharp, 2.5)[:540], ndimage.gaussian_filter(sharp, 6)[540:]]), noise=3
    )
    result = restore(pixels, restorer)
    assert result.verdict is Verdict.UNRELIABLE
    assert min(top for _, top, _, _ in result.unreliable) > 480
    assert result.reason in [f"about {share}% of the text is too blurred to trust" for share in (20, 30)]
    np.testing.assert_array_equal(result.image[boxed(result)], pixels[boxed(result)])
    np.testing.assert_array_equal(result.image[580:660, 64:320], pixels[580:660, 64:320])
    assert psnr(result.image[:440], sharp[:440]) > psnr(pixels[:440], sharp[:440]) + 5


def test_easy_text_is_restored_on_a_page_that_is_mostly_past_reading(restorer):
    sharp = page(shape=(600, 384))
    pixels = stored(np.vstack([defocused(sharp, 2)[:220], ndimage.gaussian_filter(sharp, 6)[220:]]), noise=3)
    result = restore(pixels, restorer)
    assert result.verdict is Verdict.UNRELIABLE
    np.testing.assert_array_equal(result.image[240:560], pixels[240:560])
    assert psnr(result.image[:100], sharp[:100]) > psnr(pixels[:100], sharp[:100]) + 5


def test_faint_digits_past_reading_are_not_drawn_beside_black_ones(restorer):
    sharp = page("digits", (400, 500), 18)
    pixels = stored(np.vstack([sharp[:200], ndimage.gaussian_filter(0.3 + 0.7 * sharp, 4.5)[200:]]))
    result = restore(pixels, restorer)
    assert (result.verdict, result.changed) == (Verdict.UNRELIABLE, False)


def test_one_blurred_line_on_a_sharp_page_is_restored(restorer):
    sharp = page(shape=(900, 900), height=36)
    sharp[380:520] = 1
    sharp[420:480, 200:700] = (
        generate_page(1, shape=(120, 500), text_height=36, text="Due -1,386.50").pixels[10:70] / 255
    )
    blurred = np.vstack([sharp[:400], defocused(sharp[400:500], 4), sharp[500:]])
    result = restore(pixels := stored(blurred), restorer)
    assert result.verdict is Verdict.RESTORED
    assert psnr(result.image[400:500], sharp[400:500]) > psnr(pixels[400:500], sharp[400:500]) + 5


@pytest.mark.parametrize("dark", [np.s_[:], np.s_[210:]], ids=["page", "band"])
def test_light_print_on_dark_gets_its_brightness_back(restorer, dark):
    sharp = page("digits")
    sharp[dark] = 1 - 0.9 * sharp[dark]
    result = restore(stored(defocused(sharp, 3)), restorer)
    assert result.verdict is Verdict.RESTORED
    assert psnr(result.image[240:], sharp[240:]) > 26


def test_a_grey_box_stays_flat(restorer):
    sharp = np.hstack([page(shape=(400, 300)), np.ones((400, 260))])
    sharp[60:340, 340:520] = 0.65
    result = restore(stored(defocused(sharp, 3.5)), restorer)
    assert np.ptp(ndimage.uniform_filter(result.image, 3)[70:330, 350:510]) < 10


@pytest.fixture
def coloured():
    """Red ink above black, on cream paper that darkens to one side."""
    ink = np.where(np.arange(320)[:, None, None] < 160, [0.8, 0.1, 0.1], 0.05)
    return (ink + (1 - ink) * page()[..., None]) * np.linspace(1, 0.6, 384)[:, None] * [0.95, 0.9, 0.75]


def test_ink_paper_and_16_bits_are_kept(restorer, coloured):
    result = restore(stored(defocused(coloured, 2.5), dtype=np.uint16), restorer).image
    assert result.dtype == np.uint16
    assert len(np.unique(result)) > 10_000
    for rows in np.s_[:130], np.s_[190:]:
        for where in page()[rows] < 0.1, page()[rows] == 1:
            np.testing.assert_allclose(
                result[rows][where].mean(0) / 65535, coloured[rows][where].mean(0), atol=0.08
            )


def test_clean_makes_paper_white_and_leaves_ink_red(restorer, coloured):
    result = restore(stored(coloured), restorer, RestoreSettings(clean=True))
    assert result.changed
    assert result.image[page() == 1].mean() > 253
    red, green, _ = result.image[:130][page()[:130] < 0.1].mean(axis=0)
    assert red > 190 > 60 > green


def test_faint_pencil_and_a_lone_point_survive(restorer):
    sharp = np.vstack([page(), np.ones((200, 384))])
    sharp[400:402, 60:300], sharp[460:463, 200:203] = 0.88, 0
    result = restore(stored(defocused(sharp, 2.5)), restorer).image / 255
    assert result[400:402, 80:280].mean() < 0.94
    assert result[460:463, 200:203].mean() < 0.5


@pytest.mark.parametrize("shape", [(1, 1), (15, 400), (16, 16), (17, 300, 3), (297, 23), (50, 47, 3)])
@pytest.mark.parametrize("dtype", [np.uint8, np.float32, np.float64])
def test_any_size_keeps_its_shape_and_type(restorer, rng, shape, dtype):
    soft = ndimage.gaussian_filter(rng.random(shape), 1.5)
    pixels = stored(soft) if dtype == np.uint8 else soft.astype(dtype)
    result = restore(pixels, restorer, RestoreSettings(clean=True, guess=True))
    assert (result.image.shape, result.image.dtype) == (shape, dtype)
    assert np.isfinite(result.image).all()
    assert (result.reason == "too small to hold a letter") == (min(shape[:2]) < 16)


def test_another_model_is_simply_applied(rng):
    pixels, model = rng.integers(0, 256, (20, 30, 3), np.uint8), Model(small())
    expected = model(pixels[None, ..., 1:2] / np.float32(255))[0, ..., 0].clip(0, 1) * 255
    np.testing.assert_allclose(restore(pixels, restorer_for(model)).image[..., 1], expected, atol=0.51)


@pytest.mark.parametrize(
    ("pixels", "message"),
    [
        (np.ones((20, 20, 2)), "H×W or H×W×3"),
        (np.ones((20, 20), int), "not int64"),
        (np.full((20, 20), np.nan), "NaN"),
        (np.full((20, 20), 255.0), "from 0"),
    ],
)
def test_bad_pages_are_refused(restorer, pixels, message):
    with pytest.raises(InputError, match=message):
        restore(pixels, restorer)


@pytest.mark.parametrize("smooth", [False, True])
def test_enlarging_in_bands_equals_enlarging_at_once(rng, smooth):
    coarse = rng.random((23, 9), np.float32)
    bands = [cells.enlarged(coarse, (101, 40), slice(top, top + 16), smooth) for top in range(0, 101, 16)]
    np.testing.assert_allclose(np.vstack(bands), cells.enlarged(coarse, (101, 40), smooth=smooth), atol=0.03)


@pytest.mark.parametrize("gamma", [1, 2.2])
def test_a_blur_is_undone_in_linear_light_only_if_it_happened_there(restorer, monkeypatch, gamma):
    chosen, deblur_tiles = [], restorer_module.deblur_tiles
    monkeypatch.setattr(
        restorer_module,
        "deblur_tiles",
        lambda *given: chosen.append(given[2].page.gamma) or deblur_tiles(*given),
    )
    sharp = 0.2 + 0.7 * page(shape=(500, 700), height=66)
    restore(stored(defocused(sharp**gamma, 11) ** (1 / gamma)), restorer)
    assert chosen == [gamma]
