"""Deblurring a whole page: first with the blur of its busiest patch, then again where that served badly."""

import itertools
from collections.abc import Iterator

import cv2
import numpy as np

from legibly.blocks.checks import Array
from legibly.network import Model
from legibly.restore import cells
from legibly.restore.estimates import CONFIDENT, Estimate, estimate, least_contrast, refined, searched

_TILE = 1536  # pixels a side. Larger ones waste less on margins, and take more memory
_REGION = 224  # over which a blur is taken to be the same
_MARGIN = 48  # wider than any blur; the network sees further, but to little effect
_SMALL_PAGE = 600_000  # pixels; up to this, the best answer takes little time
_MOST_ENLARGEMENT = 3  # past this, interpolation blurs more than the network can undo blind
_EASY = 0.085  # a relative doubt at which a better answer changes no letter
_ACCEPTABLE = 0.15  # a relative doubt that is not worth more time
_PATIENCE = 4  # searches from nothing, which are slow, that may fail on one page
_WORSE = 1.2  # than the busiest patch: such a region gets a kernel of its own

Area = tuple[slice, slice]


def sweep(model: Model, page: Array, marked: Array, probed: Estimate) -> tuple[Array, Array]:
    """The sharp page, and the doubt in each pixel. The network skips paper away from `marked` cells."""
    if probed.blurred.size == page.size:
        sharp, doubt = probed.sharp[0].copy(), probed.doubt[0].copy()
    else:
        sharp, doubt = _first_pass(model, page, marked, probed)
    _retry(model, page, sharp, doubt, marked, probed)
    return sharp, doubt


def _first_pass(model: Model, page: Array, marked: Array, probed: Estimate) -> tuple[Array, Array]:
    sharp, doubt = cv2.blur(page, (9, 9)), np.zeros(page.shape, np.float32)
    is_small = page.size <= _SMALL_PAGE
    model = model if is_small else _lightest(model, probed)
    for core, area in _pieces(marked, page.shape, _TILE):
        answer = estimate(model, page[area][None], probed.blur)
        if is_small and probed.blur:
            answer = refined(model, answer, rounds=2)
        inner = _within(core, area)
        sharp[core], doubt[core] = answer.sharp[0][inner], answer.doubt[0][inner]
    return sharp, doubt


def _lightest(model: Model, probed: Estimate) -> Model:
    """The quick stand-in, if there is one and it finds the busiest patch easy."""
    if model.quick and estimate(model.quick, probed.blurred, probed.blur).relative_doubt < _EASY:
        return model.quick
    return model


def _retry(model: Model, page: Array, sharp: Array, doubt: Array, marked: Array, probed: Estimate) -> None:
    """Give each region that came out badly a kernel of its own, and improve `sharp` and `doubt` in place."""
    is_cheap = page.size <= _SMALL_PAGE and probed.relative_doubt < _ACCEPTABLE
    acceptable = CONFIDENT if is_cheap else max(_ACCEPTABLE, _WORSE * probed.relative_doubt)
    worth_a_search, failures = max(acceptable, _ACCEPTABLE), 0
    for core, area in _pieces(marked, page.shape, _REGION):
        inner = _within(core, area)

        def risk(answer: Estimate, inner: Area = inner) -> float:
            part = answer.part(inner)
            return part.expected_error / max(part.contrast, least_contrast(probed))

        first = Estimate(page[area][None], sharp[area][None], doubt[area][None], None)
        if (first_risk := risk(first)) <= acceptable:
            continue
        answer = refined(model, first, rounds=3)
        if risk(answer) > worth_a_search and failures < _PATIENCE:
            answer = min(answer, searched(model, first.blurred), key=risk)
            failures += risk(answer) > worth_a_search
        if risk(answer) < first_risk:
            weight = np.zeros_like(page[area])
            weight[inner] = 1
            weight = cv2.blur(weight, (9, 9))
            sharp[area] += weight * (answer.sharp[0] - sharp[area])
            doubt[area] += weight * (answer.doubt[0] - doubt[area])


def enlarge(model: Model, sharp: Array, marked: Array, shape: tuple[int, ...]) -> Array:
    """A page that was restored at a smaller size, nearer its own. A blind pass undoes the interpolation."""
    if sharp.shape == shape:
        return sharp
    shape = tuple(
        min(side, _MOST_ENLARGEMENT * small) for side, small in zip(shape, sharp.shape, strict=True)
    )
    result = cells.enlarged(sharp, shape, smooth=True)
    for core, area in _pieces(marked, shape, _TILE):
        soft = cells.enlarged(sharp, shape, area[0], smooth=True)[None, :, area[1]]
        result[core] = estimate(model.quick or model, soft, None).sharp[0][_within(core, area)]
    return result


def _pieces(marked: Array, shape: tuple[int, ...], size: int) -> Iterator[tuple[Area, Area]]:
    """Each square of a grid, trimmed to the marks in it, and the same with a margin."""
    wanted = cells.grown(marked, 1)
    cuts = [
        np.array_split(np.arange(count), -(-side // size))
        for count, side in zip(marked.shape, shape, strict=True)
    ]
    for rows, columns in itertools.product(*cuts):
        found = np.nonzero(wanted[np.ix_(rows, columns)])
        if found[0].size:
            top, left = (
                slice(int(own[at.min()]) * side // count, int(own[at.max()] + 1) * side // count)
                for own, at, side, count in zip((rows, columns), found, shape, marked.shape, strict=True)
            )
            yield (top, left), (_widened(top), _widened(left))


def _widened(span: slice) -> slice:
    return slice(max(span.start - _MARGIN, 0), span.stop + _MARGIN)


def _within(core: Area, area: Area) -> Area:
    rows, columns = (slice(c.start - a.start, c.stop - a.start) for c, a in zip(core, area, strict=True))
    return rows, columns
