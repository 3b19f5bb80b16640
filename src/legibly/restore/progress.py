"""Telling the caller how far a page has come, and stopping when asked to."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from legibly.errors import CancelledError


@dataclass(frozen=True)
class Progress:
    """The stretch from `start` to `end` of a page's work, which runs from 0 to 1."""

    on_progress: Callable[[float], object] = lambda share: None
    cancelled: Callable[[], bool] = lambda: False
    start: float = 0
    end: float = 1

    def check(self) -> None:
        """Raise `CancelledError` if the caller has asked to stop. Any thread may call this."""
        if self.cancelled():
            raise CancelledError("The work was cancelled.")

    def report(self, share: float) -> None:
        """Say that `share` of this stretch is done."""
        self.check()
        self.on_progress(self._at(share))

    def part(self, start: float, end: float) -> "Progress":
        """The stretch between those shares of this one."""
        return replace(self, start=self._at(start), end=self._at(end))

    def split(self, sizes: Sequence[float]) -> list["Progress"]:
        """One stretch after another, in proportion to `sizes`."""
        total = sum(sizes)
        return [self.part(start / total, end / total) for start, end in pairwise([0, *accumulate(sizes)])]

    def _at(self, share: float) -> float:
        return self.start + share * (self.end - self.start)
