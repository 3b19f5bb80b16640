"""The share of the learning rate to use, after some `steps` that are a share `progress` of the run."""

import math
from collections.abc import Callable

# Adam's first steps move every weight by the full rate, which wrecks a deep network, so the rate starts low.
WARM_UP_STEPS = 200
WARM_UP_SHARE = 0.3  # of a run that is too short for that many
LEAST_WARM_UP_STEPS = 10


def warm_up(steps: int, progress: float) -> float:
    """From nearly 0 up to 1."""
    rise = max((steps + 1) / WARM_UP_STEPS, progress / WARM_UP_SHARE)
    return min(rise, (steps + 1) / LEAST_WARM_UP_STEPS, 1)


def constant(steps: int, progress: float) -> float:
    return 1


def cosine(steps: int, progress: float) -> float:
    """Up over the first steps, and along half a cosine down to nothing."""
    return warm_up(steps, progress) * (1 + math.cos(math.pi * min(progress, 1))) / 2


def linear(steps: int, progress: float) -> float:
    """Up over the first steps, and after the first tenth of the run straight down to nothing."""
    return warm_up(steps, progress) * min(max(1 - progress, 0) / 0.9, 1)


def step(steps: int, progress: float) -> float:
    """A tenth from halfway, and a hundredth for the last quarter."""
    return 0.1 ** ((progress >= 0.5) + (progress >= 0.75))


SCHEDULES: dict[str, Callable[[int, float], float]] = {
    schedule.__name__: schedule for schedule in (constant, cosine, linear, step)
}
