"""The scale to work at: coarse enough that the blur fits in a kernel, and fine enough for the letters.

The finder's sizes give a first scale, but they are least sure under the blurs that need them most. So the
scale is corrected by the seed's own kernel and answer.
"""

from collections.abc import Iterator

import numpy as np

from legibly.arrays import Array
from legibly.network import Model
from legibly.restore import thresholds
from legibly.restore.deconvolution import RADIUS, Blur
from legibly.restore.estimates import Solver
from legibly.restore.finder import find_text
from legibly.restore.first_guess import centred
from legibly.restore.lighting import even_light
from legibly.restore.progress import Progress
from legibly.restore.seed import Seed, seed_at_scale
from legibly.restore.text_blocks import TextBlock
from legibly.restore.tiles import cut_tiles

_HEIGHT_ERROR = 1.45  # under a long shake, the finder can be out by this factor
_SAFE_REACH = RADIUS - 3  # of a kernel, which leaves it room to grow across the page


def search_scales(solver: Solver, grey: Array, block: TextBlock) -> Seed | None:
    """A seed at a scale at which the kernel can be found. None if the block is blank."""
    best = seed_at_scale(solver, grey, block, block.scale)
    if best is None or not block.sure.any():
        return best
    for scale, tried_above in _other_scales(block):
        if best.doubt > tried_above:
            other = seed_at_scale(solver, grey, block, scale)
            best = other if other and other.doubt < (1 - thresholds.OTHER_SCALE_GAIN) * best.doubt else best
    return _with_room_for_kernel(solver, grey, block, best)


def with_larger_letters(solver: Solver, finder: Model, grey: Array, block: TextBlock, seed: Seed) -> Seed:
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
    wanted = thresholds.RESTORED_HEIGHT / float(np.median(heights))
    zoom = min(wanted, _SAFE_REACH / _reach(blur), seed.page.scale)
    if zoom < thresholds.LEAST_ZOOM:
        return seed
    page = even_light(grey, block, seed.page.scale / zoom)
    tiles = cut_tiles(page, zoom * seed.first.patch.text_height)
    if not tiles:
        return seed
    first = min(tiles, key=lambda tile: np.linalg.norm(np.divide(tile.box, zoom) - seed.first.box))
    # Finer pixels average less noise away, and the gradients that it is measured against are weaker.
    carried = Blur(centred(blur.kernels[0], zoom)[None], blur.noise * zoom**3)
    return seed.restarted(page, tiles, first, carried, solver)


def _other_scales(block: TextBlock) -> Iterator[tuple[float, float]]:
    """Scales that differ from the block's own, each with the doubt above which it is worth a try."""
    usual = block.height / thresholds.WORKING_HEIGHT
    larger, smaller = usual * _HEIGHT_ERROR, usual / _HEIGHT_ERROR
    scales = [
        (usual, thresholds.CONFIDENT),
        (larger, thresholds.RETRY_ABOVE),
        (smaller, thresholds.RETRY_ABOVE),
    ]
    if block.blur / (largest := larger * _HEIGHT_ERROR) > thresholds.LARGEST_BLUR:
        scales.append((largest, thresholds.DOUBTFUL))
    for scale, doubt in scales:
        if abs(np.log(max(scale, 1) / block.scale)) > np.log(1.2) and scale > 1 / 1.2:
            yield max(scale, 1), doubt


def _with_room_for_kernel(solver: Solver, grey: Array, block: TextBlock, seed: Seed) -> Seed:
    """At a coarser scale, if the kernel nears its bounds. What lies beyond leaves a ghost of each line."""
    for _ in range(2):
        blur = seed.estimate.blur
        if blur is None or not seed.has_many_tiles or _reach(blur) <= _SAFE_REACH:
            break
        factor = (_reach(blur) / _SAFE_REACH) ** 2  # squared, since a full kernel may have been cut off
        other = seed_at_scale(solver, grey, block, factor * seed.page.scale)
        if other is None or other.doubt > (1 + thresholds.OTHER_SCALE_GAIN) * seed.doubt:
            break
        seed = other
    return seed


def _reach(blur: Blur) -> int:
    """How many pixels from its middle hold 98% of a kernel, and at least 1."""
    distances = abs(np.indices(blur.kernels.shape[1:]) - RADIUS).max(axis=0).clip(min=1)
    return int(np.quantile(distances, 0.98, weights=blur.kernels[0], method="inverted_cdf"))
