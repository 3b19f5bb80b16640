import hashlib
import json
from dataclasses import fields, replace

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from scipy import ndimage

from legibly.data import Blurs, Damage, DeviceDamage, open_dataset, processing
from legibly.data.build import from_pages
from legibly.data.damage import damage
from legibly.data.device_faults import Denoising, Enlargement

IN_FOCUS = Blurs(0, 0, 0, 0, 0, in_focus=1)


def spared(kind, **changes):
    return kind(**{each.name: 0 for each in fields(kind) if each.type is float} | changes)


def only(blurs=IN_FOCUS, **faults):
    return spared(Damage, blurs=blurs, devices=spared(DeviceDamage, **faults))


@pytest.fixture
def crops(page):
    return torch.tensor(page[20:130, 20:141] / 255).float().expand(4, -1, -1)[..., None]


@pytest.mark.parametrize("fault", ["thermal_print", "pencil", "hard_shadow", "show_through", "tone_curve"])
def test_what_belongs_to_the_page_is_in_the_target_too(crops, rng, fault):
    clean, result = damage(crops, rng, only()), damage(crops, rng, only(**{fault: 1}))
    torch.testing.assert_close(result.damaged, result.sharp, atol=1.01 / 255, rtol=0)
    assert (result.sharp - clean.sharp).abs().amax(dim=(1, 2, 3)).min() > 2 / 255


@pytest.mark.parametrize(
    "fault", ["wide_defocus", "double_image", "moire", "demosaiced", "denoised", "enlarged", "recompressed"]
)
def test_what_a_device_adds_is_not_in_the_target(crops, rng, fault):
    clean, result = damage(crops, rng, only()), damage(crops, rng, only(**{fault: 1}))
    assert torch.equal(result.sharp, clean.sharp)
    assert (result.damaged - result.sharp).abs().amax(dim=(1, 2, 3)).min() > 3 / 255


def test_show_through_is_no_sharper_in_the_target(crops, rng):
    defocus = Blurs(0, 1, 0, 0, 0, 0, radius=(4, 4))
    clean, result = damage(crops, rng, only(defocus)), damage(crops, rng, only(defocus, show_through=1))
    back = torch.where(clean.sharp > 0.5, result.sharp / clean.sharp, torch.nan)
    assert back.nan_to_num(1).min() < 0.95
    assert back.diff(dim=2).abs().nan_to_num(0).max() < 0.06


def test_a_double_image_has_two_spots_about_the_middle(crops, rng):
    for kernel in damage(crops, rng, only(double_image=1, separation=(16, 22))).kernels.numpy():
        assert ndimage.label(kernel > 0.1 * kernel.max())[1] == 2
        assert ndimage.center_of_mass(kernel) == pytest.approx((15, 15), abs=0.1)


def test_overexposure_clips_faint_blur_to_white(crops, rng):
    defocus = Blurs(0, 1, 0, 0, 0, 0, radius=(4, 4))
    plain, bright = (damage(crops, rng, only(defocus, overexposed=n, gain=(1.4, 1.4))) for n in (0, 1))
    torch.testing.assert_close(bright.damaged, (1.4 * plain.damaged).clamp(max=1), atol=1.3 / 255, rtol=0)


def test_the_denoiser_agrees_with_opencv(page, rng):
    noisy = (0.6 * page[20:110, 20:110] + 50 + rng.normal(0, 10, (90, 90))).round().astype(np.uint8)
    expected = cv2.fastNlMeansDenoising(noisy, h=14, templateWindowSize=5, searchWindowSize=9)
    result = processing.denoise(torch.tensor(noisy[None] / 255), [Denoising(0, 14 / 255, 2, 4)])
    assert abs(255 * result[0].numpy() - expected)[6:-6, 6:-6].mean() < 0.5
    assert abs(noisy - expected.astype(int)).mean() > 3


@pytest.mark.parametrize("method", ["NEAREST", "BILINEAR", "BICUBIC", "LANCZOS"])
def test_enlargement_is_that_of_pillow(rng, method):
    image, methods = rng.random((60, 90), np.float32), (Image.Resampling.BOX, Image.Resampling[method])
    expected = Image.fromarray(image).resize((30, 20), methods[0]).resize((90, 60), methods[1])
    result = processing.resample(torch.tensor(image[None]), [Enlargement(3, *methods)])
    np.testing.assert_allclose(result[0], expected, atol=1e-5)


def test_oversampled_noise_is_finer(rng):
    grey, noisy = torch.full((2, 130, 130, 1), 0.5), {"noisy": 1, "noise": (8, 8)}
    plain, fine = (damage(grey, rng, replace(only(oversampled=n), **noisy)).damaged.std() for n in (0, 1))
    assert fine / plain == pytest.approx(0.5, abs=0.03)


def test_a_dataset_of_format_1_keeps_its_damage_and_its_digest(tmp_path):
    from_pages([], tmp_path / "pages", "camera", generated=4)
    new, manifest = open_dataset(tmp_path / "pages"), tmp_path / "pages/dataset.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 1}))
    old = open_dataset(tmp_path / "pages")
    assert (new.train.damage.devices, old.train.damage.devices) == (DeviceDamage(), None)
    assert old.digest == hashlib.sha256(repr((old.train.store.digest, 128, Damage())).encode()).hexdigest()
    assert "devices" not in repr(Damage())
    assert new.digest != old.digest
