"""The share of the learning rate to use, when a share `progress` of the run is done."""

import math
from collections.abc import Callable

WARM_UP = 0.03  # Adam's first steps are as long for noise as for signal


def constant(progress: float) -> float:
    return 1


def cosine(progress: float) -> float:
    """Up from a hundredth, then along half a cosine down to nothing."""
    return min(0.01 + progress / WARM_UP, 1) * (1 + math.cos(math.pi * min(progress, 1))) / 2


def step(progress: float) -> float:
    """A tenth from halfway, and a hundredth for the last quarter."""
    return 0.1 ** ((progress >= 0.5) + (progress >= 0.75))


SCHEDULES: dict[str, Callable[[float], float]] = {"constant": constant, "cosine": cosine, "step": step}
