"""A fair race: results checked first, then interleaved rounds."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

OURS = "Legibly"
ROUNDS = 5
Contestant = Callable[[], object]


@dataclass
class Row:
    """What each contestant took in each round."""

    name: str
    floor: float  # the benchmark fails if the ratio is lower
    samples: dict[str, list[float]] = field(default_factory=dict)
    unit: str = "ms"
    multiply_adds: float = 0  # by the direct method
    any_precision: bool = False  # the floor also holds against bfloat16 peers

    def median(self, name: str) -> float:
        return statistics.median(self.samples[name])

    def spread(self, name: str) -> float:
        """Half the range of the rounds, relative to their median."""
        return (max(self.samples[name]) - min(self.samples[name])) / 2 / self.median(name)

    def fastest_peer(self, *, bfloat16: bool = False) -> str | None:
        peers = [name for name in self.samples if name != OURS and ("bf16" in name) == bfloat16]
        return min(peers, key=self.median, default=None)

    def ratio(self, peer: str) -> float:
        """How many times as much as Legibly the peer took."""
        return self.median(peer) / self.median(OURS)

    @property
    def is_under_floor(self) -> bool:
        peers = [name for name in self.samples if name != OURS and (self.any_precision or "bf16" not in name)]
        return min(map(self.ratio, peers)) < self.floor


def milliseconds(run: Contestant, at_least: float = 0.06) -> float:
    """The median time of as many calls as fit in `at_least` seconds."""
    time.sleep(0.03)  # the last contestant's idle threads stop spinning
    times: list[float] = []
    while sum(times) < at_least:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def race(row: Row, contestants: dict[str, Contestant], rounds: int = ROUNDS) -> Row:
    """Time contestants that are already warm. One that takes twice the best peer's time is run only once."""
    for _ in range(rounds):
        for name, run in contestants.items():
            best = row.fastest_peer(bfloat16="bf16" in name)
            if name == OURS or name not in row.samples or row.median(name) < 2 * row.median(best or name):
                row.samples.setdefault(name, []).append(milliseconds(run))
    return row


def require_equal(name: str, found: np.ndarray, expected: np.ndarray, tolerance: float = 1e-4) -> None:
    error = np.abs(np.asarray(found, np.float32) - expected).max() / np.abs(expected).max()
    if not error <= (0.2 if "bf16" in name else tolerance):
        raise SystemExit(f"{name} differs from Legibly by {error:.1e}, so the race would mean nothing.")
