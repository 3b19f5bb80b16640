import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from legibly.data.blurs import shake
from legibly.data.registration import register


def noisy(image, rng):
    return (0.8 * image + rng.normal(25, 5, image.shape)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(("down", "across"), [(3, -7), (-25, 0), (0, 1)])
def test_a_whole_pixel_shift_is_undone_without_interpolation(page, down, across):
    sharp = np.dstack([page, page // 2, page]).astype(np.uint16) * 257
    pair = register(np.roll(sharp, (down, across), (0, 1)), sharp)
    assert pair.sharp.shape == (300 - abs(down), 400 - abs(across), 3)
    np.testing.assert_array_equal(pair.sharp, pair.damaged)


def test_a_turned_blurred_and_noisy_twin_is_brought_into_line(page, rng):
    turned = np.asarray(
        Image.fromarray(page).rotate(1.5, Image.Resampling.BICUBIC, translate=(4.5, -2), fillcolor=255)
    )
    damaged = noisy(ndimage.gaussian_filter(turned, 1.5), rng)
    pair = register(damaged, page)
    assert pair.damaged.base is damaged  # cut, and not resampled
    top, left = divmod(pair.damaged.ctypes.data - damaged.ctypes.data, 400)
    truth = turned[top:, left:][: pair.sharp.shape[0], : pair.sharp.shape[1]]
    assert abs(pair.sharp - truth.astype(int)).mean() < 0.15 * abs(page - turned.astype(int)).mean()


def test_a_lopsided_shake_is_not_mistaken_for_a_shift(page, rng):
    kernel = shake(np.linspace(0, 1, 256) ** 3 * (1 + 0.5j), span=12)
    pair = register(noisy(ndimage.convolve(page, kernel), rng), page)
    assert pair.moved == 0 and pair.alike and pair.sharp is page


@pytest.mark.parametrize("target", ["page", "mask", "inverted mask"])
def test_an_aligned_pair_is_matched_under_heavy_stains(page, rng, target):
    stains = 1 - 0.6 * (ndimage.gaussian_filter(rng.normal(size=page.shape), 15) > 0)
    sharp = {"page": page, "mask": 255 * (page > 128), "inverted mask": 255 * (page <= 128)}[target]
    pair = register(noisy(page * ndimage.gaussian_filter(stains, 3), rng), sharp.astype(np.uint8))
    assert pair.moved == 0 and pair.alike


def test_a_turn_about_the_middle_does_not_pass_for_aligned(page):
    turned = np.asarray(Image.fromarray(page).rotate(0.5, Image.Resampling.BICUBIC, fillcolor=255))
    assert register(turned, page).moved == pytest.approx(250 * np.radians(0.5), abs=0.3)


def test_unrelated_images_are_left_and_called_so(page, rng):
    pair = register(rng.integers(0, 256, page.shape, np.uint8), page)
    assert pair.moved == 0 and not pair.alike


@pytest.mark.parametrize("shape", [(1, 1), (20, 3000), (100, 100)])
def test_tiny_thin_and_blank_images_are_left(shape):
    blank = np.full(shape, 255, np.uint8)
    assert register(blank, blank).moved == 0


def test_a_fractional_shift_of_a_faint_sparse_page_is_found(page):
    sharp = np.pad(230 + page[:100, :200] // 10, 150, constant_values=255)
    pair = register(ndimage.shift(sharp, (2.6, -1.4), order=1, cval=255), sharp)
    assert pair.moved == pytest.approx(np.hypot(2.6, 1.4), abs=0.2)
