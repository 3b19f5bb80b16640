from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.filters import unsharp_mask
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from legibly.data import as_dataset, generate_page, open_dataset
from legibly.errors import InputError
from legibly.network import Model, Network, Preprocessing, chain, layers
from legibly.training import ocr
from legibly.training.comparison import compare
from legibly.training.report import as_html, table_rows


def scaling(gain):
    network = chain([(1, 1, 1, 1)])
    network.weights["prediction.filters"][...] = gain
    return Model(network, Preprocessing((0, 1)))


def test_scores_are_means_over_clipped_crops_and_a_grey_model_takes_each_colour(noisy_colour):
    data = open_dataset(noisy_colour)
    damaged, sharp = (half.numpy() for half in data.validation.batch(range(len(data.validation)), 0))
    masked = [np.dstack([unsharp_mask(plane, 2, 1) for plane in np.moveaxis(x, 2, 0)]) for x in damaged]
    scores = compare(data, {"bright": scaling(1.5)}, read_text=False)
    assert [score.name for score in scores] == ["input", "unsharp mask", "bright"]
    for score, results in zip(scores, [damaged, masked, (1.5 * damaged).clip(0, 1)], strict=True):
        pairs = list(zip(sharp, results, strict=True))
        wang = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
        ssim = np.mean([structural_similarity(*pair, data_range=1, **wang) for pair in pairs])
        assert score.psnr == pytest.approx(np.mean([peak_signal_noise_ratio(*pair) for pair in pairs]), 1e-4)
        assert (score.ssim, score.cer) == (pytest.approx(ssim, 1e-4), None)


def test_the_report_shows_the_extremes_and_keeps_names_as_text():
    def dimmed(numbers, rng):
        sharp = np.full((len(numbers), 12, 12), 0.8)
        return sharp * (0.5 + np.reshape(numbers, (-1, 1, 1)) / 30), sharp

    scores = compare(as_dataset(dimmed, dimmed, size=100), {"<b>&": scaling(2)}, read_text=False)
    best, worst = scores[2].best[0], scores[2].worst[0]
    assert (best.images[0].mean(), worst.images[0].mean()) == pytest.approx((0.4, 0.64))
    assert best.gain == pytest.approx(60 + 20 * np.log10(0.4), abs=1e-3)
    page = as_html("<script>", scores)
    assert "<b>" not in page and "<script>" not in page and "&lt;b&gt;&amp;" in page
    assert page.count("src=") == page.count('src="data:image/png') == 24
    assert table_rows(scores)[0] == ["method", "PSNR (dB)", "SSIM"]


@pytest.mark.skipif(not ocr.has_tesseract(), reason="needs tesseract")
def test_the_character_error_rate_tells_legible_from_blank(data):
    page = np.atleast_3d(generate_page(3, shape=(200, 500)).pixels / np.float32(255))
    legible = replace(data, examples=lambda: [(gaussian_filter(page, (0.2, 0.2, 0)), page)])
    untouched, _, blank = compare(legible, {"blank": scaling(0)})
    assert untouched.cer < 5 and blank.cer > 80


def test_edits_are_counted_against_all_true_characters():
    assert ocr.character_error_rate(["kitten", ""], ["sitting", "abc"]) == 60


def test_without_tesseract_the_other_scores_remain(data, monkeypatch, caplog):
    monkeypatch.setenv("PATH", "")
    assert [score.cer for score in compare(data, {})] == [None, None]
    assert "tesseract is not installed" in caplog.text


def test_a_model_suits_data_of_the_size_that_it_gives():
    def widened(numbers, rng):
        damaged = rng.random((len(numbers), 13, 13))
        return damaged, damaged.repeat(2, axis=2)

    network = Network([layers.conv("conv", (3, 3, 1, 4), stride=(2, 1)), layers.depth_to_space("up")])
    *_, score = compare(as_dataset(widened, size=20), {"wider": Model(network)}, read_text=False)
    assert score.best[0].images[1].shape == (13, 26, 1)


def test_a_model_that_does_not_suit_the_data_is_named(data):
    with pytest.raises(InputError, match=r"colour does not suit this data\. .* 3 channels"):
        compare(data, {"colour": Model(chain([(1, 1, 3, 3)]))})
