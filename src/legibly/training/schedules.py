"""The share of the learning rate to use, after some `steps` that are a share `progress` of the run."""

import math
from collections.abc import Callable

# Adam's first steps move every weight by the full rate, which wrecks a deep network. That depends on
# their number and not on the run's length: with 15 in place of 200, a short run of `unet` lost 4.6 dB.
WARM_UP = 200


def constant(steps: int, progress: float) -> float:
    return 1


def cosine(steps: int, progress: float) -> float:
    """Up over the first steps, and along half a cosine down to nothing."""
    return min((steps + 1) / WARM_UP, 1) * (1 + math.cos(math.pi * min(progress, 1))) / 2


def step(steps: int, progress: float) -> float:
    """A tenth from halfway, and a hundredth for the last quarter."""
    return 0.1 ** ((progress >= 0.5) + (progress >= 0.75))


SCHEDULES: dict[str, Callable[[int, float], float]] = {"constant": constant, "cosine": cosine, "step": step}
