import cv2
import numpy as np
import pytest

from legibly.restore.covering import covering_areas


def covered(mask):
    result = np.zeros_like(mask)
    for area in covering_areas(mask):
        result[area] = True
    return result


@pytest.mark.parametrize("seed", range(20))
def test_boxes_cover_any_mask(seed):
    rng = np.random.default_rng(seed)
    mask = cv2.GaussianBlur(rng.normal(size=rng.integers(1, 80, 2)), (0, 0), rng.uniform(0.3, 5)) > 0
    assert covered(mask)[mask].all()


def test_an_upright_paragraph_gets_one_box():
    mask = np.pad(np.ones((20, 50), bool), 5)
    mask[22:25, 30:] = False
    assert list(covering_areas(mask)) == [(slice(5, 25), slice(5, 55))]


def test_a_slanted_line_gets_boxes_that_hug_it():
    mask = cv2.line(np.zeros((100, 200), np.uint8), (5, 5), (190, 90), 1, 4).astype(bool)
    assert covered(mask).sum() < 2 * mask.sum()
