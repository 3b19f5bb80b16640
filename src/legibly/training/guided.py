"""Training a model that restores pages: it takes guides, and must learn how far to doubt itself."""

from typing import cast

import numpy as np
from array_api_compat import array_namespace
from torch import Tensor

from legibly.arrays import Array
from legibly.blocks import Block
from legibly.network import GuidedModel
from legibly.network.guided import GUIDES
from legibly.restore.deconvolution import fit_kernels, with_noise
from legibly.restore.estimates import Patch, Solver, guides_for

_DOUBT_WEIGHT = 1 / 6  # beside a squared error
_ROUNDS = 2  # of fitting a kernel and asking again, when a model is scored


def with_doubt(loss: Block) -> Block:
    """`loss` on the first channel of the output, while the second learns the size of the first one's error.

    Only `loss` is reported, and the doubt does not pull on the answer. If the label has a second
    channel, it says how much of each pixel's error the doubt is to count.
    """

    def forward(y: Array, r: Array) -> Array:
        return loss.forward(y[..., :1], r)

    def backward(y: Array, r: Array, p: Array) -> Array:
        (answer, *_) = loss.derivatives([y[..., :1], r], p, {})
        miss = y[..., 1:] - abs(y[..., :1] - r[..., :1]) * (r[..., 1:2] if r.shape[3] > 1 else 1)
        doubt = miss * (2 * _DOUBT_WEIGHT * p / (y.shape[1] * y.shape[2]))
        return array_namespace(y).concat([answer, doubt], axis=3)

    return Block(loss.name, forward, backward)


def training_guides(damaged: Tensor, sharp: Tensor) -> Tensor:
    """For N×H×W×1 pairs: guides from the blur that best explains each, or none for every third."""
    blurred, truth = damaged[..., 0], sharp[..., 0]
    guides = damaged.new_zeros(*blurred.shape, GUIDES)
    # The pixels decide, so that a crop is treated alike in any batch and process.
    told = (blurred * 255).round().long().sum(dim=(1, 2)) % 3 > 0
    if told.any():
        y, x = cast(Array, blurred[told]), cast(Array, truth[told])
        guides[told] = cast(Tensor, guides_for(y, with_noise(y, x, fit_kernels(y, x))))
    return guides


def answers(model: GuidedModel, damaged: Array) -> Array:
    """The results for N×H×W×1 crops, with blurs found from the model's own answers, as in `deblur`."""
    solver = Solver(model)
    result = solver.estimate(Patch(damaged[..., 0]), None)
    for _ in range(_ROUNDS):
        if np.isfinite(result.sharp).all():
            result = solver.estimate(result.patch, result.fitted_blur())
    return result.sharp[..., None]
