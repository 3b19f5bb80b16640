import numpy as np
import pytest

import legibly
from legibly.restore import colour
from tests.restore.samples import defocused, page, psnr, stored

WHITE, BLACK = (0.95, 0.95, 0.93), (0.05, 0.05, 0.05)
LINE = np.s_[50:78, 40:240]


def printed(paper, ink):
    shape = 130, 300, 3
    paper, ink = np.broadcast_to(paper, shape), np.broadcast_to(ink, shape)
    return ink + (paper - ink) * page(shape=shape[:2])[..., None]


@pytest.mark.parametrize("tint", [(1, 1, 0.15), (1, 0.45, 0.75), (0.4, 1, 0.3)])
def test_black_print_on_highlighter_stays_black(tint):
    paper = np.full((130, 300, 3), WHITE)
    paper[LINE] *= tint
    truth = printed(paper, BLACK)
    result = legibly.deblur(stored(defocused(truth, 4)), guess=True)[LINE] / 255
    darkness = page(shape=(130, 300))[LINE]
    assert np.ptp(result[darkness < 0.1], axis=1).mean() < 0.05
    np.testing.assert_allclose(np.median(result[darkness == 1], axis=0), np.multiply(WHITE, tint), atol=0.1)


def test_a_blue_link_among_black_words_stays_blue():
    ink = np.full((130, 300, 3), BLACK)
    ink[LINE] = 0, 0, 0.93
    result = legibly.deblur(stored(defocused(printed(WHITE, ink), 3.5)))[LINE] / 255
    assert result[page(shape=(130, 300))[LINE] < 0.1].mean(axis=0) == pytest.approx([0, 0, 0.93], abs=0.15)


@pytest.mark.parametrize(
    ("paper", "ink"), [((0.35, 0.68, 0.35), (1, 0.36, 0.36)), (WHITE, (0.98, 0.95, 0.3))]
)
def test_ink_that_differs_from_its_paper_only_in_colour_is_restored(paper, ink):
    truth = printed(paper, ink)
    blurred = stored(defocused(truth, 3))
    result = legibly.examine(blurred)
    assert result.verdict == "restored"
    assert psnr(result.image, truth) > psnr(blurred, truth) + 5


def test_a_highlighter_does_not_change_the_grey_that_is_read():
    paper = np.full((130, 300, 3), WHITE)
    paper[LINE] *= 1, 1, 0.15
    assert colour.grey_weights(stored(defocused(printed(paper, BLACK), 4))) is colour.LUMA
