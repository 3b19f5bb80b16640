from dataclasses import replace

import numpy as np
import pytest

from legibly.data.blurs import Blurs, disc, gaussian, random_kernels, shake

NONE = Blurs(gaussian=0, defocus=0, straight_shake=0, curved_shake=0, defocused_shake=0, in_focus=0)
OFFSETS = np.mgrid[-15:16, -15:16]


def axes(kernel):
    """The standard deviations across and along a kernel."""
    return np.sqrt(np.linalg.eigvalsh(np.einsum("ayx,byx,yx->ab", OFFSETS, OFFSETS, kernel)).clip(min=0))


def test_kernels_keep_brightness_and_position(rng):
    kernels = random_kernels(1000, rng)
    assert kernels.shape == (1000, 31, 31) and kernels.dtype == np.float32 and kernels.min() >= 0
    np.testing.assert_allclose(kernels.sum(axis=(1, 2)), 1, atol=1e-5)
    np.testing.assert_allclose(np.einsum("ayx,nyx->na", OFFSETS, kernels), 0, atol=1e-3)


def test_a_disc_has_the_area_of_its_circle():
    assert 1 / disc(4.3).max() == pytest.approx(np.pi * 4.3**2, rel=0.02)


def test_a_gaussian_has_its_sigma_unless_cut_off():
    np.testing.assert_allclose(axes(gaussian(2)), 2, rtol=1e-3)
    assert np.count_nonzero(gaussian(2, reach=2)) == 25


def test_an_even_straight_shake_is_a_line_of_its_span():
    kernel = shake(np.linspace(0, 1, 256) + 0j, span=20)
    assert axes(kernel) == pytest.approx([0, 20 / np.sqrt(12)], abs=0.05)
    assert kernel[15].sum() == pytest.approx(1)


def test_curved_shakes_leave_the_line_and_straight_ones_do_not(rng):
    def width(**kind):
        return np.median([axes(k)[0] for k in random_kernels(50, rng, replace(NONE, span=(20, 20), **kind))])

    assert width(straight_shake=1) < 0.5 and width(curved_shake=1) > 1
