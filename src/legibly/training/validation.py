"""The scores that end an epoch."""

import math

import numpy as np

from legibly.blocks import CROSS_ENTROPY_LOSS, Block
from legibly.network import Model
from legibly.pytorch.custom import apply_block
from legibly.pytorch.placement import on_device
from legibly.training.batches import Batches
from legibly.training.divergence import stopping_at_nan
from legibly.training.inputs import from_planes, model_input, results_for, target_for, with_model_channels
from legibly.training.scores import psnr, untouched
from legibly.training.world import World


class Validation:
    """Gives a model's mean loss and, `with_psnr`, its mean PSNR and that of the untouched input."""

    def __init__(self, batches: Batches, loss: Block, world: World, with_psnr: bool) -> None:
        self._batches, self._loss, self._world, self._with_psnr = batches, loss, world, with_psnr
        sums = np.zeros(2)
        for damaged, sharp in batches.validation():
            sums += len(sharp), psnr(untouched(damaged, sharp), sharp).sum().item() if with_psnr else 0
        self._count, self._input_psnr = world.total(*sums.tolist())

    def __call__(self, model: Model) -> tuple[float, float | None, float | None]:
        model, loss, score = on_device(model, str(self._world.device)), 0.0, 0.0
        preprocessing = model.preprocessing
        for damaged, sharp in self._batches.validation():
            x, sharp = model_input(model, damaged), with_model_channels(model, damaged, sharp)
            y = None
            with stopping_at_nan():
                y = results_for(model, x)
            if y is None:
                loss = math.nan
                break
            with np.errstate(all="ignore"):  # a run that diverges shows in the scores
                score += psnr(from_planes(y, len(sharp)), sharp).sum().item() if self._with_psnr else 0
                output, label = preprocessing.label(x, y), preprocessing.label(x, target_for(x, sharp))
                if self._loss is CROSS_ENTROPY_LOSS:
                    output = output.logit(eps=1e-6)
                loss += apply_block(self._loss, {}, output, label).item() / sharp.shape[3]
        loss, score = self._world.total(loss, score)
        if not self._with_psnr:
            return loss / self._count, None, None
        return loss / self._count, score / self._count, self._input_psnr / self._count
