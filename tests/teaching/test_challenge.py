import numpy as np
import pytest
from scipy import ndimage

from legibly.blocks import L2_LOSS
from legibly.errors import InputError
from legibly.network import Model, Network, large, layers, small
from legibly.teaching import challenge_pages, multiply_adds, psnr, rank, receptive_field, trained_model
from legibly.teaching.challenge import ChallengeScore


def test_the_pages_are_under_the_practicals_blur():
    blurred, sharp = challenge_pages()
    assert blurred.shape == sharp.shape == (12, 512, 512, 1)
    expected = ndimage.gaussian_filter(sharp, 2, mode="constant", cval=1, radius=2, axes=(1, 2))
    np.testing.assert_allclose(blurred, expected, atol=2e-5)


def test_a_model_that_changes_nothing_ranks_below_both_trained_rivals():
    copy = layers.conv("copy", (1, 1, 1, 1))
    copy.weights["filters"][...] = 1
    ranking = rank({"<b>$copy": Model(Network([copy]))})
    scores = {score.name: score for score in ranking.scores}
    assert [name for name in scores if name != "shipped"] == ["large", "small", "<b>$copy"]
    assert scores["<b>$copy"][1:] == (pytest.approx(ranking.input_psnr), 1)
    assert scores["shipped"].psnr > scores["<b>$copy"].psnr
    assert "<td>&lt;b&gt;$copy</td>" in ranking._repr_html_()
    ranking.plot().draw_without_rendering()


@pytest.mark.parametrize(
    ("quality", "cost", "beats"),
    [(21, 100, True), (20, 99, True), (20, 100, False), (21, 101, False), (19, 99, False)],
)
def test_to_beat_is_to_be_better_in_one_way_and_worse_in_none(quality, cost, beats):
    assert ChallengeScore("one", quality, cost).beats(ChallengeScore("other", 20, 100)) == beats


@pytest.mark.parametrize(
    ("models", "words"),
    [
        ({"mine": small()}, "what `legibly.train` returns"),
        (Model(small()), "with a name"),
        ({"large": Model(small())}, "a rival's name"),
        ({"mine": Model(Network([layers.max_pool("pool")]))}, "must be 12×512×512×1"),
    ],
)
def test_what_cannot_be_ranked_is_refused(models, words):
    with pytest.raises(InputError, match=words):
        rank(models)


def test_an_unknown_trained_model_is_refused_with_the_choices():
    with pytest.raises(InputError, match="small, large, shipped, not 'huge'"):
        trained_model("huge")


def test_psnr_refuses_an_image_that_is_not_a_batch():
    with pytest.raises(InputError, match="N×H×W×C"):
        psnr(np.ones((4, 4)), np.ones((4, 4)))


def test_cost_and_field_are_those_worked_out_by_hand():
    assert multiply_adds(small()) == 9 * (32 + 32 * 32 + 32)
    assert multiply_adds(small(channels=3)) == 9 * (3 * 32 + 32 * 32 + 32 * 3)
    assert receptive_field(large().with_loss(L2_LOSS)) == (15, 15)
    assert receptive_field(Network([layers.conv("wide", (1, 7, 1, 1))])) == (1, 7)


def test_psnr_clips_and_is_a_mean_over_images():
    white = np.ones((3, 4, 4, 1))
    assert psnr(white * np.reshape([0.9, 0.99, 2], (3, 1, 1, 1)), white) == pytest.approx((20 + 40 + 60) / 3)
