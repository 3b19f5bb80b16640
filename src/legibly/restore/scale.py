"""The scale at which the network reads a page best, and the page's blur at that scale."""

from typing import NamedTuple

from legibly.blocks.checks import Array
from legibly.network import Model
from legibly.restore import cells
from legibly.restore.estimates import CONFIDENT, Estimate, searched
from legibly.restore.paper import busiest, line_pitch

_PROBE = 320  # pixels a side: about a thousand letters
_SHRINKAGES = 1.5, 2, 3, 4, 6, 8, 12, 16
_LEAST_PITCH = 20  # closer lines have letters too small to read
_SMALLEST_PAGE = 96
_MOST_RISK = 0.165  # shrunk far enough, any smudge passes for a word
_HANDICAP = 1.1  # shrinking loses detail, so it must be clearly better


class Probe(NamedTuple):
    shrinkage: float
    estimate: Estimate  # of the busiest patch of the shrunken page

    @property
    def risk(self) -> float:
        """The doubt, and more if the kernel nears its bounds: the true blur may then pass them."""
        blur = self.estimate.blur
        is_cramped = blur is not None and blur.kernels[0, 3:-3, 3:-3].sum() < 0.98
        return (
            self.estimate.relative_doubt
            * (1.3 if is_cramped else 1)
            * (_HANDICAP if self.shrinkage > 1 else 1)
        )


def probe(model: Model, page: Array) -> Probe:
    """Work at full size if that succeeds. Otherwise try the smallest sizes that the text allows."""

    def attempt(shrinkage: float) -> Probe:
        small = cells.shrunk(page, shrinkage)
        return Probe(shrinkage, searched(model, small[busiest(small, _PROBE)][None]))

    best = attempt(1)
    if best.risk > CONFIDENT:
        most = min(line_pitch(page) / _LEAST_PITCH, min(page.shape) / _SMALLEST_PAGE)
        for shrinkage in [each for each in _SHRINKAGES if each <= most][-3:]:
            other = attempt(shrinkage)
            if other.risk < min(best.risk, _MOST_RISK):
                best = other
            if best.risk < CONFIDENT:
                break
    return best
