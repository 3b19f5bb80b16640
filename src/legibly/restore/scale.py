"""The scale at which the network reads a page best, and the page's blur at that scale."""

from typing import NamedTuple

from legibly.blocks.checks import Array
from legibly.network import Model
from legibly.restore import cells
from legibly.restore.estimates import CONFIDENT, Estimate, searched
from legibly.restore.paper import busiest, line_pitch

_PROBE = 320  # pixels a side: about a thousand letters
_SHRINKAGES = 1.5, 2, 3, 4, 6, 8, 12, 16
_LEAST_PITCH = 22  # closer lines have letters too small to read
_SMALLEST_PAGE = 96
_HANDICAP = 1.1  # shrinking loses detail, so it must be clearly better


class Probe(NamedTuple):
    shrinkage: float
    estimate: Estimate  # of the busiest patch of the shrunken page


def probe(model: Model, page: Array) -> Probe:
    """Work at full size if that succeeds. Otherwise try the smallest sizes that the text allows."""

    def attempt(shrinkage: float) -> Probe:
        small = cells.shrunk(page, shrinkage)
        return Probe(shrinkage, searched(model, small[busiest(small, _PROBE)][None]))

    best = attempt(1)
    if best.estimate.relative_doubt > CONFIDENT:
        most = min(line_pitch(page) / _LEAST_PITCH, min(page.shape) / _SMALLEST_PAGE)
        for shrinkage in [each for each in _SHRINKAGES if each <= most][-3:]:
            other = attempt(shrinkage)
            if _HANDICAP * other.estimate.relative_doubt < best.estimate.relative_doubt:
                best = other
            if best.estimate.relative_doubt < CONFIDENT:
                break
    return best
