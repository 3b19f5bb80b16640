"""How a guided model is scored on crops."""

import numpy as np

from legibly.arrays import Array
from legibly.network import GuidedModel
from legibly.restore.estimates import Patch, Solver

_ROUNDS = 2  # of fitting a kernel and asking again


def answers(model: GuidedModel, damaged: Array) -> Array:
    """The results for N×H×W×1 crops, with blurs found from the model's own answers, as in `deblur`."""
    solver = Solver(model)
    result = solver.estimate(Patch(damaged[..., 0]), None)
    for _ in range(_ROUNDS):
        if np.isfinite(result.sharp).all():
            result = solver.estimate(result.patch, result.fitted_blur())
    return result.sharp[..., None]
