from contextlib import nullcontext
from dataclasses import fields, replace

import numpy as np
import pytest
import torch
from scipy import ndimage, signal

from legibly.data import Blurs, Damage, DeviceDamage
from legibly.data.damage import MARGIN, damage
from legibly.errors import InputError

SHARES = """undamaged linear_light partly_sharp uneven_blur dim_paper faded_ink uneven_light noisy grainy
    resampled sharpened compressed"""
BLUR_ONLY = Damage(**dict.fromkeys(SHARES.split(), 0))
NOTHING = replace(BLUR_ONLY, blurs=Blurs(0, 0, 0, 0, 0, in_focus=1))
LEVEL = 1 / 255


@pytest.fixture
def crops(page):
    return torch.tensor(page[20:110, 20:131] / 255).float().expand(12, -1, -1)[..., None]


@pytest.mark.parametrize(("linear_light", "gamma"), [(0, 1), (1, 2.2)])
def test_the_blur_is_a_convolution_of_real_pixels_with_the_kernel_returned(crops, rng, linear_light, gamma):
    result = damage(crops, rng, replace(BLUR_ONLY, linear_light=linear_light, gamma=(2.2, 2.2)))
    for damaged, kernel in zip(result.damaged, result.kernels, strict=True):
        expected = signal.convolve2d(crops[0, ..., 0] ** gamma, kernel, "valid") ** (1 / gamma)
        np.testing.assert_allclose(damaged[..., 0], expected, atol=0.7 * LEVEL)
    torch.testing.assert_close(result.sharp, crops[:, MARGIN:-MARGIN, MARGIN:-MARGIN])


def test_noise_has_the_level_returned_and_differs_between_crops(rng):
    result = damage(torch.full((8, 130, 130, 1), 0.4), rng, replace(NOTHING, noisy=1, noise=(3, 8)))
    noise = (result.damaged - result.sharp).flatten(1)
    np.testing.assert_allclose(noise.std(dim=1), result.noise, rtol=0.04)
    assert (noise.corrcoef() - torch.eye(8)).abs().max() < 0.05


def test_grain_has_the_level_returned_and_ties_neighbours_together(rng):
    result = damage(torch.full((8, 130, 130, 1), 0.4), rng, replace(NOTHING, noisy=1, noise=(3, 8), grainy=1))
    noise = (result.damaged - result.sharp)[..., 0]
    np.testing.assert_allclose(noise.std(dim=(1, 2)), result.noise, rtol=0.04)
    assert (noise[:, 1:] * noise[:, :-1]).mean() > 0.3 * noise.square().mean()


def test_uneven_light_is_in_the_target_too(rng):
    result = damage(torch.full((4, 230, 230, 1), 0.7), rng, replace(NOTHING, uneven_light=1))
    torch.testing.assert_close(result.damaged, result.sharp, atol=1.01 * LEVEL, rtol=0)
    assert result.sharp.std(dim=(1, 2)).min() > LEVEL


def test_an_uneven_blur_is_weaker_on_one_side_and_moves_nothing(rng):
    dots = torch.zeros(1, 430, 430, 1)
    dots[:, 35::40, 35::40] = 1
    settings = replace(BLUR_ONLY, uneven_blur=1, blurs=Blurs(0, 1, 0, 0, 0, 0, radius=(3, 3)))
    spots = damage(dots, rng, settings).damaged[0, ..., 0].unfold(0, 40, 40).unfold(1, 40, 40)
    assert spots[..., 20, 20].max() > 1.15 * spots[..., 20, 20].min()
    assert (spots[..., 1:, 1:] - spots[..., 1:, 1:].flip(2, 3)).abs().max() < 1.5 * LEVEL


def test_sharpening_is_an_unsharp_mask(crops, rng):
    settings = replace(NOTHING, sharpened=1, sharpening=(0.5, 0.5), sharpening_sigma=(1.5, 1.5))
    result = damage(crops * 0.5 + 0.25, rng, settings)
    sharp = result.sharp[0, ..., 0].numpy()
    expected = sharp + 0.5 * (sharp - ndimage.gaussian_filter(sharp, 1.5))
    np.testing.assert_allclose(result.damaged[0, 6:-6, 6:-6, 0], expected[6:-6, 6:-6], atol=0.6 * LEVEL)


def test_resampling_loses_fine_stripes_and_moves_nothing(rng):
    ramp = torch.linspace(0.2, 0.8, 94)
    image = (ramp + 0.1 * (-1) ** torch.arange(94)).expand(1, 94, 94)[..., None]
    result = damage(image, rng, replace(NOTHING, resampled=1, shrinkage=(2, 2)))
    np.testing.assert_allclose(result.damaged[0, 9, 8:-8, 0], ramp[MARGIN + 8 : -MARGIN - 8], atol=LEVEL)


def test_a_partly_sharp_crop_has_both_a_sharp_and_a_blurred_side(rng):
    image = torch.tensor(rng.random((1, 230, 230, 1))).float()
    settings = replace(BLUR_ONLY, partly_sharp=1, blurs=Blurs(0, 1, 0, 0, 0, 0))
    result = damage(image, rng, settings)
    assert 0.1 < (result.damaged == result.sharp).float().mean() < 0.9


def test_low_contrast_is_in_the_target_too(crops, rng):
    settings = replace(NOTHING, dim_paper=1, paper=(0.8, 0.8), faded_ink=1, ink=(0.5, 0.5))
    result = damage(crops, rng, settings)
    assert torch.equal(result.damaged, result.sharp)
    assert [result.sharp.min(), result.sharp.max()] == pytest.approx([0.4, 0.8], abs=LEVEL)


def test_by_default_a_few_crops_are_untouched_and_all_have_8_bits(crops, rng):
    crops = crops[:1, :62, :62].expand(600, -1, -1, -1)
    before = crops.clone()
    result = damage(crops, rng)
    assert 0.03 < (result.damaged == result.sharp).flatten(1).all(dim=1).float().mean() < 0.09
    torch.testing.assert_close(result.damaged, (result.damaged.clamp(0, 1) * 255).round() / 255)
    assert torch.equal(crops, before)


def test_every_stage_stays_on_the_device_of_the_crops(crops, rng, monkeypatch):
    monkeypatch.setattr(torch, "autocast", lambda *_, **__: nullcontext())  # the meta device has none
    everything = Damage(**dict.fromkeys(SHARES.split(), 1) | {"undamaged": 0})
    devices = DeviceDamage(**{each.name: 0.7 for each in fields(DeviceDamage) if each.type is float})
    result = damage(crops.to("meta"), rng, replace(everything, devices=devices))
    assert {tensor.device.type for tensor in vars(result).values()} == {"meta"}


def test_mixed_precision_does_not_reach_the_damage(crops):
    plain = damage(crops, np.random.default_rng(0))
    with torch.autocast("cpu"):
        assert torch.equal(damage(crops, np.random.default_rng(0)).damaged, plain.damaged)


@pytest.mark.parametrize("shape", [(2, 64, 64), (2, 64, 64, 3), (2, 30, 64, 1)])
def test_crops_of_the_wrong_shape_are_refused(shape, rng):
    with pytest.raises(InputError, match="N×H×W×1"):
        damage(torch.zeros(shape), rng)
