"""A page's way through a model that takes guides: even the light, find the scale, run, judge, recombine."""

import cv2
import numpy as np

from legibly.blocks.checks import Array
from legibly.network import Model
from legibly.restore import cells, colour
from legibly.restore.estimates import least_contrast
from legibly.restore.judge import judge
from legibly.restore.paper import is_light_on_dark, lighting, marked_cells
from legibly.restore.pixels import as_floats, bands, from_floats
from legibly.restore.result import Box, Restored
from legibly.restore.scale import probe
from legibly.restore.sweep import enlarge, sweep
from legibly.restore.verdict import Verdict

_SMALLEST = 16  # pixels a side: less holds no letter


def restore_guided(pixels: Array, model: Model, guess: bool) -> Restored:
    shape = pixels.shape[:2]
    if min(shape) < _SMALLEST:
        return Restored(pixels, Verdict.SKIPPED, changed=False)
    page, light = _evened(pixels)
    marked = marked_cells(page)
    if not marked.any():
        return Restored(pixels, Verdict.SHARP, changed=False)

    shrinkage, small, probed = probe(model, page)
    if shrinkage > 1:
        marked = marked_cells(small)
    sharp, doubt = sweep(model, small, marked, probed)
    blurred, unreliable, worst = judge(small, sharp, doubt, marked, least_contrast(probed))
    del doubt

    drawn, withheld = (blurred | unreliable, np.False_) if guess else (blurred & ~unreliable, unreliable)
    # Paper goes with the text nearest to it, so that its grain does not come and go between the lines.
    kept = (marked & ~cells.grown(drawn, 1)) | withheld
    taken = (_distance(drawn) < _distance(kept)) & drawn.any()
    verdict = Verdict.UNRELIABLE if unreliable.any() else Verdict.RESTORED if taken.any() else Verdict.SHARP
    boxes = _boxes(unreliable, shape)
    if not taken.any():
        return Restored(pixels, verdict, False, boxes, worst)

    sharp = enlarge(model, sharp, marked, shape)
    # The blend fades out inside what is taken, so every pixel of the rest stays exactly as it was.
    weight, result = taken.astype(np.float32), np.empty_like(pixels)
    slopes = colour.slopes(pixels, shrinkage) if pixels.ndim == 3 else None
    for rows in bands(shape):
        change = cells.enlarged(sharp, shape, rows, smooth=True) - page[rows]
        change *= cells.enlarged(light, shape, rows)
        if not taken.all():
            change *= (2.2 * cells.enlarged(weight, shape, rows) - 1.2).clip(0, 1)
        if slopes is not None:
            change = change[..., None] * cells.enlarged(slopes, shape, rows)
        result[rows] = from_floats(change + as_floats(pixels[rows]), pixels.dtype)
    return Restored(result, verdict, True, boxes, worst)


def _evened(pixels: Array) -> tuple[Array, Array]:
    """The page as dark print on evenly lit paper, and a coarse map of what takes a change in it back."""
    shape = pixels.shape[:2]
    page = np.empty(shape, np.float32)
    for rows in bands(shape):
        page[rows] = colour.brightness(as_floats(pixels[rows]))
    if is_negative := is_light_on_dark(page):
        np.subtract(1, page, out=page)
    light = lighting(page)
    for rows in bands(shape):
        page[rows] /= cells.enlarged(light, shape, rows)
    return page, -light if is_negative else light


def _distance(mask: Array) -> Array:
    """From each cell to the nearest in `mask`."""
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3)


def _boxes(mask: Array, shape: tuple[int, ...]) -> tuple[Box, ...]:
    """The pixels that each connected part of `mask` spans."""
    down, across = (side / count for side, count in zip(shape, mask.shape, strict=True))
    parts = cv2.connectedComponentsWithStats(mask.astype(np.uint8))[2][1:, :4].tolist()
    return tuple(
        (round(x * across), round(y * down), round((x + width) * across), round((y + height) * down))
        for x, y, width, height in parts
    )
