"""The seed: a block's first blur kernel, from which those of all its other tiles are grown.

It is estimated on the easiest tile. The same search chooses the scale, turn and tone curve to work at.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from legibly.arrays import Array
from legibly.kernels.pool import parallel_map
from legibly.network import Model
from legibly.restore import cells, thresholds
from legibly.restore.deconvolution import RADIUS, Blur, reblur
from legibly.restore.estimates import Estimate, Solver
from legibly.restore.finder import find_text
from legibly.restore.first_guess import centred
from legibly.restore.lighting import LIT_PAPER, EvenPage, even_light
from legibly.restore.progress import Progress
from legibly.restore.text_blocks import TextBlock
from legibly.restore.tiles import Tile, cut_tiles

CAMERA_GAMMA = 2.2
_HEIGHT_ERROR = 1.45  # under a long shake, the finder can be out by this factor
_FEW_TILES = 9  # over so few, a blur hardly changes
_HARD_BLUR = 0.12  # over the text's height. Up to here, the tile with most text is the easiest


@dataclass(frozen=True)
class Seed:
    """A block in tiles, and the answer for the tile `first`."""

    page: EvenPage
    tiles: list[Tile]
    first: Tile
    estimate: Estimate
    quarter_turns: int = 0  # see `Solver`

    @property
    def doubt(self) -> float:
        return self.estimate.relative_doubt

    def turned(self, solver: Solver) -> Solver:
        """`solver`, showing its network this page's text upright."""
        return replace(solver, quarter_turns=self.quarter_turns)

    def moved_to(self, page: EvenPage, solver: Solver) -> "Seed":
        """The same tiles of a page that differs only in its pixels, with the kernel refined for those."""
        tiles = cut_tiles(page, self.first.patch.text_height)
        first = tiles[self.tiles.index(self.first)]
        solver = self.turned(solver)
        start = solver.estimate(first.patch, self.estimate.blur)
        return replace(self, page=page, tiles=tiles, first=first, estimate=solver.refine(start, rounds=2))


def find_seed(solver: Solver, finder: Model, grey: Array, block: TextBlock) -> Seed | None:
    """None if the block is blank. `grey` is the whole image, in 0..1."""
    best = _seed_at_scale(solver, grey, block, block.scale)
    if best is None:
        return None
    for scale, tried_above in _other_scales(block) if block.sure.any() else ():
        is_needed = scale > best.page.scale and _fills_kernel(best)
        if is_needed or best.doubt > tried_above:
            other = _seed_at_scale(solver, grey, block, scale)
            gain = thresholds.OTHER_SCALE_GAIN * (-1 if is_needed else 1)
            best = other if other and other.doubt < (1 - gain) * best.doubt else best
    if best.doubt > (thresholds.EASY if len(best.tiles) > _FEW_TILES else thresholds.CERTAIN):
        best = _upright(solver, best)
    best = _with_larger_letters(solver, finder, grey, block, best)
    is_easy = best.page.scale == 1 and best.doubt < thresholds.CONFIDENT
    if is_easy or best.estimate.blur is None or best.doubt > thresholds.HOPELESS:
        return best
    linear = _in_linear_light(solver, grey, block, best)
    # The doubt alone can favour the wrong curve, and under a long shake the residual hardly changes.
    costs = [seed.doubt * _residual(seed) for seed in (linear, best)]
    return linear if costs[0] < (1 - thresholds.LINEAR_LIGHT_GAIN) * costs[1] else best


def _other_scales(block: TextBlock) -> Iterator[tuple[float, float]]:
    """Scales that differ from the block's own, each with the doubt above which it is worth a try."""
    usual = block.height / thresholds.WORKING_HEIGHT
    larger, smaller = usual * _HEIGHT_ERROR, usual / _HEIGHT_ERROR
    for scale, doubt in (
        (usual, thresholds.CONFIDENT),
        (larger, thresholds.RETRY_ABOVE),
        (smaller, thresholds.RETRY_ABOVE),
    ):
        if abs(np.log(max(scale, 1) / block.scale)) > np.log(1.2) and scale > 1 / 1.2:
            yield max(scale, 1), doubt


def _fills_kernel(seed: Seed) -> bool:
    """Whether the kernel nears its bounds. The true blur may pass them, here or further across the page."""
    blur = seed.estimate.blur
    return blur is not None and len(seed.tiles) > _FEW_TILES and blur.kernels[0, 3:-3, 3:-3].sum() < 0.98


def _seed_at_scale(solver: Solver, grey: Array, block: TextBlock, scale: float) -> Seed | None:
    page = even_light(grey, block, scale)
    tiles = cut_tiles(page, block.height / scale)
    if not tiles:
        return None
    blur = cells.resized(np.nan_to_num(block.relative_blur), page.text.shape) * page.text

    def ease(tile: Tile) -> float:
        own = cells.covering(tile.box)
        return tile.text_share / max(blur[own].sum() / max(page.text[own].sum(), 1), _HARD_BLUR)

    first = max(tiles, key=ease)
    return Seed(page, tiles, first, solver.search(first.patch))


def _with_larger_letters(solver: Solver, finder: Model, grey: Array, block: TextBlock, seed: Seed) -> Seed:
    """At a finer scale, if the restored letters turn out to be small. The kernel is carried over.

    A coarse scale finds a long kernel more easily and has the lower doubt, but there a 6 loses its bar.
    """
    blur = seed.estimate.blur
    if blur is None or seed.page.scale == 1 or seed.doubt > thresholds.DOUBTFUL:
        return seed
    found = find_text(finder, seed.estimate.sharp[0], Progress())
    heights = found.height[found.text > thresholds.LIKELY_TEXT]
    if not heights.size:
        return seed
    reach = abs(np.argwhere(blur.kernels[0] > 0.1 * blur.kernels.max()) - RADIUS).max().item() + 1
    zoom = min(thresholds.WORKING_HEIGHT / float(np.median(heights)), RADIUS / reach, seed.page.scale)
    if zoom < thresholds.LEAST_ZOOM:
        return seed
    page = even_light(grey, block, seed.page.scale / zoom)
    tiles = cut_tiles(page, zoom * seed.first.patch.text_height)
    if not tiles:
        return seed
    first = min(tiles, key=lambda tile: np.linalg.norm(np.divide(tile.box, zoom) - seed.first.box))
    turned = seed.turned(solver)
    start = turned.estimate(first.patch, Blur(centred(blur.kernels[0], zoom)[None], blur.noise * zoom**3))
    return replace(seed, page=page, tiles=tiles, first=first, estimate=turned.refine(start, rounds=2))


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
