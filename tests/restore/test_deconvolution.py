import numpy as np
import pytest
import torch
from scipy.signal import fftconvolve

from legibly.data import Blurs, generate_page, random_kernels
from legibly.restore.deconvolution import fit_kernels, guides, periodic, reblur, with_noise
from legibly.restore.first_guess import guess_kernel

SHAKE = Blurs(gaussian=0, defocus=0, defocused_shake=0, in_focus=0, span=(13, 21))


@pytest.fixture(scope="module")
def sharp():
    return generate_page(1, shape=(256, 288)).pixels[None] / np.float32(255)


@pytest.fixture(params=range(3))
def kernel(request):
    return random_kernels(1, np.random.default_rng(request.param), SHAKE)


def likeness(a, b):
    """The normalised correlation of two kernels, at the best shift."""
    return fftconvolve(a[0], b[0, ::-1, ::-1]).max() / np.linalg.norm(a) / np.linalg.norm(b)


def test_reblurring_is_convolution(sharp, kernel):
    expected = fftconvolve(sharp[0], kernel[0], "valid")
    np.testing.assert_allclose(reblur(sharp, kernel)[0, 15:-15, 15:-15], expected, atol=1e-5)


def test_a_kernel_is_found_from_a_pair(sharp, kernel):
    assert likeness(fit_kernels(reblur(sharp, kernel), sharp), kernel) > 0.98


def test_a_long_kernel_is_guessed_from_the_blurred_text_alone(sharp, kernel):
    assert likeness(guess_kernel(reblur(sharp, kernel), 4e-3), kernel) > 0.75


def test_guides_undo_a_blur_where_it_lies_even_if_its_kernel_is_off_centre(sharp, kernel):
    blurred = reblur(sharp, kernel)
    blur = with_noise(blurred, sharp, kernel)._replace(kernels=np.roll(kernel, 2, axis=2))
    for guide in np.moveaxis(guides(blurred, blur), 3, 0):
        assert np.std(blurred + guide - sharp) < 0.3 * np.std(blurred - sharp)


def test_blank_paper_has_no_blur():
    blank = np.ones((1, 40, 20), np.float32)
    assert fit_kernels(blank, blank)[0, 15, 15] == 1


def test_padding_keeps_the_image_and_joins_its_edges():
    ramp = np.linspace(0, 1, 50, dtype=np.float32) * np.ones((1, 30, 1), np.float32)
    padded = periodic(ramp, 24)
    np.testing.assert_array_equal(padded[:, :30, :50], ramp)
    assert np.abs(padded - np.roll(padded, 1, axis=2)).max() < 0.07


def test_tensors_give_the_guides_that_arrays_do(sharp, kernel):
    def found(blurred, sharp):
        blur = with_noise(blurred, sharp, fit_kernels(blurred, sharp), is_exact=False)
        return guides(periodic(blurred, 48), blur)

    blurred = np.random.default_rng(0).normal(reblur(sharp, kernel), 0.01).astype(np.float32)
    np.testing.assert_allclose(
        found(torch.tensor(blurred), torch.tensor(sharp)), found(blurred, sharp), atol=2e-3
    )
