"""Correcting a first scale that the finder got wrong."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from legibly.restore import Progress, cells
from legibly.restore.boxes import whole
from legibly.restore.estimates import Solver
from legibly.restore.finder import find_text
from legibly.restore.scale_search import search_scales, with_larger_letters
from legibly.restore.seed import seed_at_scale
from legibly.restore.text_blocks import blocks_in
from tests.restore.samples import defocused, page, psnr, stored


def block_of(restorer, grey, **sizes):
    (block,) = blocks_in(find_text(restorer.finder, grey, Progress()), [whole(grey.shape)])
    return replace(block, **sizes)


def test_a_shake_longer_than_a_kernel_is_worked_at_a_coarser_scale(restorer):
    arc = cv2.ellipse(np.zeros((61, 61)), (30, 38), (17, 17), 0, 200, 340, 1)  # 33 pixels wide
    shake = arc / arc.sum()
    grey = stored(cv2.filter2D(page(shape=(832, 832), height=34), -1, shake)) / np.float32(255)
    seed = search_scales(Solver(restorer.model), grey, block_of(restorer, grey, scale=1, height=15))
    assert 33 / seed.page.scale < 27
    assert seed.doubt < 0.1


@pytest.mark.parametrize(("scale", "is_too_coarse"), [(1.3, False), (2.3, True)])
def test_small_letters_are_restored_again_at_a_finer_scale(restorer, scale, is_too_coarse):
    truth = page("digits", (320, 384), 30)
    grey, solver = stored(defocused(truth, 5)) / np.float32(255), Solver(restorer.model)
    block = block_of(restorer, grey)
    first = seed_at_scale(solver, grey, block, scale)
    final = with_larger_letters(solver, restorer.finder, grey, block, first)

    def quality(seed):
        answer = solver.estimate(replace(seed.first.patch, pixels=seed.page.pixels[None]), seed.estimate.blur)
        image = cells.enlarged(seed.page.as_brightness(answer.sharp[0]), truth.shape, smooth=True)
        return psnr(stored(image, noise=0), truth)

    assert quality(final) > quality(first) + 1 if is_too_coarse else final is first
