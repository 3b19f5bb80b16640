"""Training a model that restores pages: it takes guides, and must learn how far to doubt itself."""

import numpy as np
import torch
from array_api_compat import array_namespace
from torch import Tensor

from legibly.blocks import Block
from legibly.blocks.checks import Array
from legibly.network import Model
from legibly.network.model import GUIDES
from legibly.restore.deconvolution import fit_kernels, with_noise
from legibly.restore.estimates import estimate, guides_for

_DOUBT_WEIGHT = 1 / 6  # beside a squared error
_ROUNDS = 2  # of fitting a kernel and asking again, when a model is scored


def with_doubt(loss: Block) -> Block:
    """`loss` on the first channel of the output, while the second learns the size of the first one's error.

    Only `loss` is reported, and the doubt does not pull on the answer.
    """

    def forward(y: Array, r: Array) -> Array:
        return loss.forward(y[..., :1], r)

    def backward(y: Array, r: Array, p: Array) -> Array:
        (answer, *_) = loss.derivatives([y[..., :1], r], p, {})
        miss = y[..., 1:] - abs(y[..., :1] - r[..., :1])
        doubt = miss * (2 * _DOUBT_WEIGHT * p / (y.shape[1] * y.shape[2]))
        return array_namespace(y).concat([answer, doubt], axis=3)

    return Block(loss.name, forward, backward)


def training_guides(damaged: Tensor, sharp: Tensor) -> Tensor:
    """For N×H×W×1 pairs: guides from the blur that best explains each, or none for every third."""
    blurred, truth = (images[..., 0].numpy(force=True) for images in (damaged, sharp))
    guides = np.zeros((*blurred.shape, GUIDES), np.float32)
    # The pixels decide, so that a crop is treated alike in any batch and process.
    told = np.round(blurred * 255).sum(axis=(1, 2), dtype=np.int64) % 3 > 0
    if told.any():
        blurred, truth = blurred[told], truth[told]
        guides[told] = guides_for(blurred, with_noise(blurred, truth, fit_kernels(blurred, truth)))
    return torch.from_numpy(guides).to(damaged.device)


def answers(model: Model, damaged: Array) -> Array:
    """The results for N×H×W×1 crops, with blurs found from the model's own answers, as in `deblur`."""
    result = estimate(model, damaged[..., 0], None)
    for _ in range(_ROUNDS):
        if np.isfinite(result.sharp).all():
            result = estimate(model, result.blurred, result.fitted_blur())
    return result.sharp[..., None]
