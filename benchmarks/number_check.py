"""Fits the logistic regression that judges restored numbers, and says what each threshold would cost.

    python -m benchmarks.number_check [--pages 20] [--seed 0]

Run it after training any network, and copy its weights and a threshold to `legibly.restore.thresholds`.
It uses the pages of `benchmarks.wrong_numbers`, so give that another seed afterwards. Only the known kinds
of damage are fitted to. It needs tesseract.
"""

import argparse
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import mannwhitneyu

import legibly
from benchmarks.wrong_numbers import KNOWN, UNSEEN, Trial, misread, trial
from legibly.arrays import Array
from legibly.restore import Progress, cells, thresholds
from legibly.restore.blur_field import deblur_tiles
from legibly.restore.boxes import whole
from legibly.restore.checker import assess
from legibly.restore.estimates import Solver
from legibly.restore.finder import find_text
from legibly.restore.moire import without_moire
from legibly.restore.numbers import evidence, find_numbers, read_numbers
from legibly.restore.restorer import Restorer
from legibly.restore.seed_search import find_seed
from legibly.restore.text_blocks import blocks_in
from legibly.restore.words import label_words

_THRESHOLDS = 0.03, 0.05, 0.08, 0.12, 0.16, 0.2, 0.3, 0.5
_RIDGE = 1e-4  # keeps the weights finite when there are few mistakes


class Judged(NamedTuple):
    """One number of a page."""

    is_wrong: bool
    evidence: Array  # a row for each of the words that it was found as. The worst of them counts


def judge(restorer: Restorer, page: Trial) -> list[Judged]:
    """Restore all of a page, and gather the evidence on each number that is found, and legible when sharp."""
    grey, solver, progress = page.damaged / np.float32(255), Solver(restorer.model), Progress()
    (block,) = blocks_in(find_text(restorer.finder, grey, progress), [whole(grey.shape)])
    if (seed := find_seed(solver, restorer.finder, grey, block)) is None:
        return []
    seed = without_moire(solver, None, seed, progress)
    answer, scale = deblur_tiles(solver, None, seed, progress), seed.page.scale
    risk, height = assess(restorer.checker, answer, progress), block.height / scale
    likely = risk.number > thresholds.NUMBER
    words = label_words(answer.sharp, cells.grown(likely, 1), height)
    if not (found := list(find_numbers(words, risk.mistake, likely, height))):
        return []
    found = read_numbers(answer.sharp, found, progress)
    rows, middles = evidence(found), scale * np.reshape([each.middle for each in found], (-1, 2))

    restored = cells.enlarged(seed.page.as_brightness(answer.sharp), grey.shape, smooth=True)
    wrong = misread(cv2.convertScaleAbs(restored, alpha=255), page.numbers)
    illegible = misread(page.sharp, wrong)
    judged = (
        Judged(each in wrong, rows[((each.box[:2] <= middles) & (middles <= each.box[2:])).all(axis=1)])
        for each in page.numbers
        if each not in illegible
    )
    return [each for each in judged if len(each.evidence)]


def scores(numbers: list[Judged], weights: Array) -> Array:
    """The logit of each number's chance of being wrong."""
    return np.array([(each.evidence @ weights).max() for each in numbers])


def fit(numbers: list[Judged]) -> Array:
    is_wrong = np.array([each.is_wrong for each in numbers])

    def cross_entropy(weights: Array) -> float:
        logits = scores(numbers, weights)
        return (np.logaddexp(0, logits) - is_wrong * logits).mean() + _RIDGE * np.square(weights).sum()

    return minimize(cross_entropy, thresholds.NUMBER_WEIGHTS).x


def report(name: str, numbers: list[Judged], weights: Array) -> None:
    is_wrong = np.array([each.is_wrong for each in numbers])
    print(f"\n{name}: {is_wrong.sum()} of {len(numbers)} numbers were restored wrong.")
    for signal, own in ("The checker", [1, 0, 0, 0]), ("The recogniser", [0, 1, 0, 0]), ("Both", weights):
        values = scores(numbers, np.array(own))
        pairs = mannwhitneyu(values[is_wrong], values[~is_wrong]).statistic
        print(f"{signal}: area under the ROC curve {pairs / is_wrong.sum() / (~is_wrong).sum():.2f}")
    for threshold in _THRESHOLDS:
        boxed = expit(scores(numbers, weights)) > threshold
        missed = is_wrong & ~boxed
        print(f"Above {threshold}: {boxed.mean():.1%} boxed, {missed.mean():.1%} wrong with no box")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=20, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first page")
    options = parser.parse_args()
    restorer, seeds = Restorer(legibly.load()), range(options.seed, options.seed + options.pages)
    known, unseen = (
        [number for kind in kinds for seed in seeds for number in judge(restorer, trial(kind, seed))]
        for kinds in (KNOWN, UNSEEN)
    )
    weights = fit(known)
    print("NUMBER_WEIGHTS =", ", ".join(f"{each:.2f}" for each in weights))
    report("Known damage", known, weights)
    report("Unseen damage", unseen, weights)
