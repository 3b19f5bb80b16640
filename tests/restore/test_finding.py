"""Only what needs it is restored, wherever it lies and whatever its size."""

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

import legibly
from legibly.data import generate_page
from legibly.data.pages.photos import photo
from legibly.network import save
from legibly.restore import Progress, Verdict, restore, restorer_for, tiles
from legibly.restore.finder import find_text
from tests.restore.samples import boxed, defocused, page, psnr, stored


def scenery(seed, height, width):
    return np.asarray(photo(np.random.default_rng(seed), height, width)) / 255


@pytest.mark.parametrize("height", [10, 22, 60, 200])
@pytest.mark.parametrize("blur", [0.06, 0.15])
def test_the_finder_measures_text_of_any_size(restorer, height, blur):
    sharp = page(shape=(max(5 * height, 300), max(9 * height, 400)), height=height).astype(np.float32)
    found = find_text(restorer.finder, cv2.GaussianBlur(sharp, (0, 0), blur * height), Progress())
    inked = cv2.resize(sharp, found.text.shape[::-1], interpolation=cv2.INTER_AREA) < 0.9
    assert (found.text[inked] > 0.5).mean() > 0.9
    assert np.median(found.height[inked]) == pytest.approx(height, rel=0.35)
    assert np.median(found.blur[inked]) == pytest.approx(blur * height, rel=0.35)


def colour_wheel():
    y, x = np.mgrid[-1:1:400j, -1:1:400j]
    hsv = np.dstack([np.degrees(np.arctan2(y, x)) % 360, np.hypot(y, x).clip(0, 1), np.hypot(y, x) < 1])
    return cv2.cvtColor(hsv.astype(np.float32), cv2.COLOR_HSV2RGB)


@pytest.mark.parametrize(
    "image",
    [np.full((200, 200), 0.9), colour_wheel(), scenery(1, 500, 600), defocused(scenery(2, 500, 600), 5)],
    ids=["blank", "colour wheel", "photo", "blurred photo"],
)
def test_an_image_without_text_is_skipped_and_untouched(restorer, image):
    result = restore(pixels := stored(image), restorer)
    assert (result.verdict, result.reason, result.changed) == (Verdict.SKIPPED, "no text was found", False)
    np.testing.assert_array_equal(result.image, pixels)


def test_a_small_plate_is_restored_and_the_scene_keeps_its_pixels(restorer):
    plate = generate_page(0, shape=(84, 200), text_height=28, text="KT41 WEM").pixels[18:66] / 255
    sharp = 0.8 * scenery(3, 900, 1200)
    sharp[600:648, 500:700] = 0.9 * plate
    result = restore(pixels := stored(defocused(sharp, 4.5)), restorer)
    letters = np.s_[606:642, 520:680]
    assert result.verdict is Verdict.RESTORED
    assert psnr(result.image[letters], sharp[letters]) > psnr(pixels[letters], sharp[letters]) + 6
    rows, columns = np.nonzero(result.image != pixels)
    assert 540 < rows.min() < rows.max() < 710
    assert 440 < columns.min() < columns.max() < 760


def test_each_sheet_is_worked_at_its_own_scale(restorer):
    sharp = 0.5 * scenery(4, 700, 1500)
    small, large = np.s_[200:500, 60:400], np.s_[80:620, 600:1440]
    sharp[small], sharp[large] = page(shape=(300, 340), height=18), page(shape=(540, 840), height=110)
    blurred = np.hstack([defocused(sharp, 2.5)[:, :500], defocused(sharp, 14)[:, 500:]])
    result = restore(pixels := stored(blurred), restorer)
    for area in small, large:
        inner = np.s_[30:-30, 30:-30]
        assert (
            psnr(result.image[area][inner], sharp[area][inner])
            > psnr(pixels[area][inner], sharp[area][inner]) + 5
        )
    scales = [each.scale for each in result.kernels]
    assert min(scales) == 1
    assert max(scales) > 1.7


@pytest.mark.parametrize("radius", [0, 3])
def test_a_figure_is_restored_only_with_its_page(restorer, radius):
    sharp = page(shape=(700, 500))
    sharp[210:490] = 1
    sharp[230:470, 60:440] = scenery(5, 240, 380)
    figure = np.s_[240:460, 70:430]
    blurred = defocused(sharp, radius) if radius else sharp.copy()
    blurred[figure] = defocused(sharp, 3)[figure]
    result = restore(pixels := stored(blurred), restorer)
    if radius:
        assert result.verdict is Verdict.RESTORED
        assert psnr(result.image[figure], sharp[figure]) > psnr(pixels[figure], sharp[figure]) + 1
    else:
        assert (result.verdict, result.changed) == (Verdict.SHARP, False)


@pytest.mark.parametrize("strength", [0.1, 0.2])
def test_show_through_on_a_sharp_page_is_left_alone(restorer, strength):
    front = page(shape=(600, 600))
    front[330:] = 1
    back = ndimage.gaussian_filter(
        generate_page(8, shape=(600, 600), text_height=22).pixels[:, ::-1] / 255, 1.3
    )
    result = restore(stored(0.95 * front * (1 - strength * (1 - back))), restorer)
    assert (result.verdict, result.changed) == (Verdict.SHARP, False)


@pytest.mark.parametrize("bits", [10, 12, 14])
def test_few_bits_in_sixteen_are_restored_within_their_own_range(restorer, bits):
    white = 2**bits - 1
    result = restore((defocused(page(), 3) * white).round().astype(np.uint16), restorer)
    assert result.verdict is Verdict.RESTORED
    assert result.image.max() <= white
    assert np.mean((result.image / white - page()) ** 2) < 10**-2.5


@pytest.mark.parametrize("dpi", [(200, 100), (100, 200)])
def test_pixels_that_are_not_square_are_restored_as_if_they_were(tmp_path, dpi):
    sharp, size = page(shape=(480, 480), height=28), [480 * dots // 200 for dots in dpi]
    truth, blurred = (
        cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in (sharp, defocused(sharp, 4))
    )
    Image.fromarray(pixels := stored(blurred)).save(tmp_path / "fax.tif", dpi=dpi)
    result = legibly.deblur_file(tmp_path / "fax.tif")
    assert result.verdict is Verdict.RESTORED
    with Image.open(result.output) as output, Image.open(tmp_path / "fax.tif") as source:
        assert psnr(np.asarray(output), truth) > psnr(pixels, truth) + 8
        np.testing.assert_array_equal(legibly.deblur(source), output)


def test_a_few_hopeless_words_get_a_close_box_and_the_rest_is_restored(restorer):
    sharp = page(shape=(500, 600))
    sharp[195:305] = 1
    sharp[230:270, 200:400] = (
        generate_page(0, shape=(90, 200), text_height=22, text="8,302.55 due").pixels[10:50] / 255
    )
    blurred = defocused(sharp, 2.5)
    blurred[200:300] = ndimage.gaussian_filter(sharp, 5.5)[200:300]
    result = restore(pixels := stored(blurred, noise=2), restorer)
    assert (result.verdict, result.reason) == (Verdict.UNRELIABLE, "a few words are too blurred to trust")
    assert boxed(result)[200:300][sharp[200:300] < 0.5].all()
    assert boxed(result).sum() < 260 * 90
    assert psnr(result.image[:180], sharp[:180]) > psnr(pixels[:180], sharp[:180]) + 6


def test_a_tuned_model_gets_the_shipped_finder_and_mends_what_is_not_blur(restorer, tmp_path):
    network = legibly.load().network.copy()
    network.weights["last.biases"][::2] -= 0.15  # as if it had learnt to darken pages that are washed out
    save(legibly.load().with_network(network), tmp_path / "tuned.safetensors")
    tuned = restorer_for(legibly.load(tmp_path / "tuned.safetensors"))
    assert restore(stored(page()), tuned).changed
    assert restore(stored(scenery(1, 500, 600)), tuned).verdict is Verdict.SKIPPED


def test_a_tuned_model_is_tried_where_its_damage_hides_the_text(monkeypatch):
    tuned, sharp = restorer_for(legibly.load()), page().astype(np.float32)
    stripes = np.where(np.arange(320) % 8 < 4, 0.05, 1)[:, None] * np.ones(384)
    monkeypatch.setattr(tuned, "_is_tuned", True)
    monkeypatch.setattr(tiles, "_SIDES", (400, 400))
    monkeypatch.setattr(tuned.model, "guided", lambda x, _: (0.95 * sharp[None], np.full_like(x, 0.01)))
    assert restore(stored(stripes), tuned).verdict is Verdict.RESTORED


def test_show_through_on_a_slightly_soft_page_gets_no_stronger(restorer):
    front, back = (generate_page(seed, shape=(700, 700), text_height=40).pixels / 255 for seed in (7, 8))
    front[400:] = 1
    sharp = 0.95 * front * (1 - 0.25 * (1 - ndimage.gaussian_filter(back[:, ::-1], 1.2)))
    result = restore(pixels := stored(defocused(sharp, 2.5)), restorer)
    assert psnr(result.image[:380], sharp[:380]) > psnr(pixels[:380], sharp[:380]) + 3
    assert result.image[430:].std() <= 1.02 * pixels[430:].std()


def test_cleaning_keeps_to_the_regions_and_to_the_range_of_12_bits():
    pixels = (0.8 * 4095 * page()).astype(np.uint16)
    cleaned = legibly.deblur(pixels, clean=True, regions=[(0, 0, 384, 100)])
    assert cleaned[:100].max() == np.median(cleaned[:100]) == 4095
    np.testing.assert_array_equal(cleaned[100:], pixels[100:])


def test_the_digest_covers_every_network(restorer):
    digests = {restorer.digest, restorer.model.digest}
    for name in "model", "quick", "finder":
        other = restorer_for(legibly.load())
        network = getattr(other, name).network.copy()
        next(iter(network.weights.values()))[0] += 1
        setattr(other, name, getattr(other, name).with_network(network))
        digests.add(other.digest)
    assert len(digests) == 5


@pytest.mark.parametrize(("height", "verdict"), [(6.5, "unreliable"), (10, "sharp")])
def test_text_with_too_few_pixels_gets_a_hint_at_the_scale(height, verdict):
    tiny = stored(page(shape=(150, 200), height=height), noise=0)
    result = legibly.examine(tiny)
    assert (result.verdict, "--scale" in result.reason) == (verdict, verdict == "unreliable")
    assert boxed(result)[tiny < 128].mean() == pytest.approx(int(verdict == "unreliable"), abs=0.05)
    assert np.array_equal(result.image, tiny)
