"""The scale at which the network reads a page best, and the page's blur at that scale."""

from typing import NamedTuple

import numpy as np

from legibly.blocks.checks import Array
from legibly.network import Model
from legibly.restore import cells
from legibly.restore.deconvolution import RADIUS, SIZE, centres
from legibly.restore.estimates import CERTAIN, CONFIDENT, Estimate, searched
from legibly.restore.paper import busiest, line_pitch

_PROBE = 320  # pixels a side: several hundred letters
_SHRINKAGES = 1.5, 2, 3, 4, 6, 8, 12, 16
_LEAST_PITCH, _MOST_PITCH = 20, 80  # between lines, in the text that the network has learnt
_LEAST_LINES = 4
_SMALLEST_PAGE = 96
_LEAST_RADIUS = 1.2  # below this, shrinking has removed the blur, and the detail with it
_MOST_DOUBT = 0.15  # shrunk far enough, any smudge passes for a word
_LEAST_STEP = 0.15  # of the contrast, from one pixel to the next, at the steepest edges
_HANDICAP = 1.1  # shrinking loses detail, so it must be clearly better
_CRAMPED = 1.3  # the risk of a blur that may be larger than its kernel


class Probe(NamedTuple):
    shrinkage: float
    page: Array  # shrunk by that
    estimate: Estimate  # of its busiest patch


def probe(model: Model, page: Array) -> Probe:
    """Work at full size if that succeeds. Otherwise shrink the page, as far as its text and blur allow."""
    pitch = line_pitch(page)

    def attempt(shrinkage: float) -> Probe:
        small = cells.shrunk(page, shrinkage)
        return Probe(shrinkage, small, searched(model, small[busiest(small, _PROBE)][None]))

    def oversize(tried: Probe) -> float:
        is_text = _LEAST_LINES * pitch <= max(page.shape)  # a longer period may be that of paragraphs
        return max(pitch / tried.shrinkage / _MOST_PITCH, 1) if is_text else 1

    def risk(tried: Probe) -> float:
        """The network underrates its errors on larger text or blur than it knows."""
        return (
            tried.estimate.relative_doubt * oversize(tried) ** 0.5 * _CRAMPED ** _is_cramped(tried.estimate)
        )

    def is_settled(tried: Probe) -> bool:
        is_confident = risk(tried) < CONFIDENT and oversize(tried) == 1
        return (is_confident or tried.estimate.relative_doubt < CERTAIN) and not _is_soft(tried.estimate)

    best, most = attempt(1), min(pitch / _LEAST_PITCH, min(page.shape) / _SMALLEST_PAGE)
    for shrinkage in (each for each in _SHRINKAGES if most / 4.5 < each <= most):
        if is_settled(best):
            break
        other = attempt(shrinkage)
        if _is_soft(best.estimate):
            best = other
        elif other.estimate.relative_doubt > _MOST_DOUBT:
            continue
        elif _radius(other.estimate) < _LEAST_RADIUS:
            break
        elif _HANDICAP * risk(other) < risk(best):
            best = other
    return best


def _is_soft(estimate: Estimate) -> bool:
    """Whether the answer has marks but no edges. The network takes so wide a blur for shading."""
    steps = max(float(np.percentile(abs(np.diff(estimate.sharp, axis=axis)), 99.7)) for axis in (1, 2))
    return estimate.has_marks and steps < _LEAST_STEP * estimate.contrast


def _is_cramped(estimate: Estimate) -> bool:
    """Whether the kernel nears its bounds, which the true blur may then pass."""
    return estimate.blur is not None and float(estimate.blur.kernels[0, 3:-3, 3:-3].sum()) < 0.98


def _radius(estimate: Estimate) -> float:
    """The blur's root mean square distance from its centre."""
    if estimate.blur is None:
        return 0
    kernels = estimate.blur.kernels
    offsets = np.indices((SIZE, SIZE)) - RADIUS - centres(kernels)[0, :, None, None]
    return float(np.sqrt((kernels * np.square(offsets).sum(axis=0)).sum()))
