"""How often a page has a wrong digit, by the model's doubt and by its verdict.

    python -m recipes.calibrate [PAGES] [MODEL]

Tables of random amounts are generated, damaged and restored, and tesseract reads them. Only pages
that it reads perfectly when they are sharp are counted. `restore/thresholds.py` rests on this.
"""

import re
import sys
from itertools import pairwise

import numpy as np
import torch
from PIL import Image
from rapidfuzz.distance import Levenshtein

import legibly
from legibly.data import Blurs, Damage, generate_page
from legibly.data.damage import MARGIN, damage
from legibly.data.pages.fonts import built_in_fonts
from legibly.restore import PageRestorer, Settings, Verdict, restore, restorer_for
from legibly.training import ocr

SEEDS = 1 << 30  # far from those of any dataset
DAMAGE = Damage(blurs=Blurs(skew=1), undamaged=0)
DOUBTS = 0, 0.1, 0.125, 0.15, 0.175, 0.2, 0.225, 0.25, 0.3, np.inf

Trial = tuple[Verdict, float, int, int]


def digits(text: str) -> str:
    return re.sub(r"\D", "", text)


def wrong_digits(pixels: np.ndarray, truth: str) -> int:
    """The fewest errors in up to three readings, since tesseract slips now and then on perfect print."""
    counts = []
    for zoom in 2, 3, 1:
        image = Image.fromarray(pixels).resize(
            [zoom * side for side in pixels.shape], Image.Resampling.BICUBIC
        )
        (text,) = ocr.read_all([np.array(image)[..., None] / np.float32(255)])
        counts.append(Levenshtein.distance(digits(text), truth))
        if not counts[-1]:
            break
    return min(counts)


def trial(restorer: PageRestorer, seed: int) -> Trial | None:
    """The verdict, the highest doubt, and the numbers of wrong digits and of all."""
    rng, fonts = np.random.default_rng(seed), built_in_fonts()
    page = generate_page(seed, "digits", (384, 384), rng.uniform(14, 28), fonts[rng.integers(len(fonts))])
    truth = digits(page.text)
    if wrong_digits(page.pixels, truth):
        return None
    sharp = torch.from_numpy(np.pad(page.pixels, MARGIN, "edge") / np.float32(255))
    damaged = damage(sharp[None, ..., None], rng, DAMAGE).damaged[0, ..., 0].numpy()
    result = restore((damaged * 255).round().astype(np.uint8), restorer, Settings(guess=True))
    return result.verdict, float(result.doubt_map.max()), wrong_digits(result.image, truth), len(truth)


def row(name: str, trials: list[Trial]) -> str:
    wrong, total = (np.array([each[column] for each in trials]) for column in (2, 3))
    return f"| {name} | {len(trials)} | {np.count_nonzero(wrong)} | {wrong.sum() / max(total.sum(), 1):.2%} |"


if __name__ == "__main__":
    count, restorer = int(sys.argv[1]) if sys.argv[1:] else 200, restorer_for(legibly.load(*sys.argv[2:]))
    trials = list(filter(None, (trial(restorer, SEEDS + number) for number in range(count))))
    print("| | Pages | With a wrong digit | Digits wrong |\n|---|---|---|---|")
    for low, high in pairwise(DOUBTS):
        print(row(f"Doubt {low} to {high}", [each for each in trials if low <= each[1] < high]))
    for verdict in Verdict.SKIPPED, Verdict.SHARP, Verdict.RESTORED, Verdict.UNRELIABLE:
        print(row(f"`{verdict}`", [each for each in trials if each[0] is verdict]))
