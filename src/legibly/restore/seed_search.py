"""Finding a block's seed, and with it the scale, turn and tone curve to work at."""

from dataclasses import replace

from legibly.arrays import Array
from legibly.kernels.pool import parallel_map
from legibly.network import Model
from legibly.restore import thresholds
from legibly.restore.deconvolution import RADIUS, reblur
from legibly.restore.estimates import Solver
from legibly.restore.lighting import LIT_PAPER, even_light
from legibly.restore.scale_search import search_scales, with_larger_letters
from legibly.restore.seed import Seed
from legibly.restore.text_blocks import TextBlock

CAMERA_GAMMA = 2.2


def find_seed(solver: Solver, finder: Model, grey: Array, block: TextBlock) -> Seed | None:
    """None if the block is blank. `grey` is the whole image, in 0..1."""
    best = search_scales(solver, grey, block)
    if best is None:
        return None
    if best.doubt > (thresholds.EASY if best.has_many_tiles else thresholds.CERTAIN):
        best = _upright(solver, best)
    best = with_larger_letters(solver, finder, grey, block, best)
    is_easy = best.page.scale == 1 and best.doubt < thresholds.CONFIDENT
    if is_easy or best.estimate.blur is None or best.doubt > thresholds.HOPELESS:
        return best
    linear = _in_linear_light(solver, grey, block, best)
    # The doubt alone can favour the wrong curve, and under a long shake the residual hardly changes.
    costs = [seed.doubt * _residual(seed) for seed in (linear, best)]
    return linear if costs[0] < (1 - thresholds.LINEAR_LIGHT_GAIN) * costs[1] else best


def _upright(solver: Solver, seed: Seed) -> Seed:
    """With the page turned sideways or upside down, if the network is clearly surer of it that way."""

    def tried(way: Seed) -> Seed:
        return replace(way, estimate=way.turned(solver).estimate(seed.first.patch, seed.estimate.blur))

    ways = parallel_map(tried, [replace(seed, quarter_turns=count) for count in (1, 2, 3)])
    best = min(ways, key=lambda way: way.doubt)
    gain = thresholds.SIDEWAYS_GAIN if best.quarter_turns % 2 else thresholds.UPSIDE_DOWN_GAIN
    if best.doubt > (1 - gain) * seed.doubt:
        return seed
    best = replace(best, estimate=best.turned(solver).refine(best.estimate, rounds=3))
    # The page as it lies may have lost only through a poor kernel, so it gets the new one too.
    seed = replace(
        seed, estimate=solver.refine(solver.estimate(seed.first.patch, best.estimate.blur), rounds=2)
    )
    return best if best.doubt < (1 - gain) * seed.doubt else seed


def _in_linear_light(solver: Solver, grey: Array, block: TextBlock, seed: Seed) -> Seed:
    """A lens blurs light before the camera's tone curve, so a kernel fits a photo better without it."""
    page = replace(even_light(grey, block, seed.page.scale, CAMERA_GAMMA), marked=seed.page.marked)
    return seed.moved_to(page, solver)


def _residual(seed: Seed) -> float:
    """How far the answer, blurred again, lies from the image as it is stored."""
    estimate, rim = seed.estimate, min(RADIUS, min(seed.first.patch.pixels.shape[1:]) // 4)
    images = estimate.patch.pixels, reblur(estimate.sharp, estimate.fitted_blur().kernels)
    given, explained = ((each.clip(min=1e-3) / LIT_PAPER) ** (1 / seed.page.gamma) for each in images)
    return float((given - explained)[0, rim : -rim or None, rim : -rim or None].std())
