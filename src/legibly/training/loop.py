"""The epochs of a run."""

import logging
import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from legibly.data import Dataset
from legibly.errors import TrainingError
from legibly.training.batches import Batches
from legibly.training.divergence import find_cause, stopping_at_nan
from legibly.training.examples import save_examples
from legibly.training.history import Epoch, with_diagnostics
from legibly.training.inputs import require_fit, training_loss, training_pair
from legibly.training.run import Run
from legibly.training.settings import Settings
from legibly.training.snapshots import Snapshot
from legibly.training.step import Step
from legibly.training.validation import Validation
from legibly.training.world import World

log = logging.getLogger(__name__)

NEARLY_ALL = 0.99  # of a time budget: what is left is not worth another epoch


class Loop:
    """Takes a run from `snapshot`, which has no history if the run is new, to its end."""

    def __init__(self, snapshot: Snapshot, data: Dataset, settings: Settings, run: Run, world: World) -> None:
        self._snapshot, self._data, self._settings = snapshot, data, settings
        self._run, self._world = run, world
        require_fit(snapshot.model, *data.train.batch([0], 0), training=True)
        self._loss = training_loss(snapshot.model, settings.loss_block)
        network = snapshot.model.network.copy().with_loss(self._loss)
        self._step = Step(network, settings, world.device, distributed=world.size > 1)
        if snapshot.memory:
            self._step.recall(snapshot.memory)
        self._batches = Batches(data, settings, world)
        self._validate = Validation(self._batches, settings.loss_block, world)
        self._began = time.monotonic() - (snapshot.history[-1].seconds if snapshot.history else 0)
        self._steps = snapshot.history[-1].steps if snapshot.history else 0
        self._closing = 0.0  # seconds that validation took, which a time budget must leave room for

    def run(self, on_step: Callable[[float], object], on_epoch: Callable[[Epoch], object]) -> None:
        leads, history = self._world.leads, self._snapshot.history
        if not leads:
            on_step, on_epoch = lambda _: None, lambda _: None
        if history and leads:
            self._run.publish(self._snapshot)
        if self._snapshot.origin and not history:
            on_epoch(self._close(0, None, None))  # so that the best model is never worse than the start

        number = first = history[-1].epoch if history else 0
        while not number or self._progress(number, self._clock() / NEARLY_ALL) < 1:
            number += 1
            on_epoch(self._close(number, *self._train(number, on_step)))
        if leads and number == first:
            log.info("That is as far as the run was to go. Raise its epochs or minutes to train on.")
        if leads and (number > first or not self._run.examples.exists()):
            save_examples(self._snapshot.model, self._data, self._run.examples)

    def _train(self, epoch: int, on_step: Callable[[float], object]) -> tuple[float, float]:
        """The mean loss, and the last learning rate."""
        model, world, losses = self._snapshot.model, self._world, []
        progress = self._progress(epoch - 1, self._clock())
        for number, ((damaged, sharp), weight) in enumerate(self._batches.training(epoch), start=1):
            pair = training_pair(model, damaged, sharp)
            rate = self._settings.rate(epoch, self._steps, progress)
            share = math.nan
            with stopping_at_nan():
                share = self._step(*pair, rate, weight) * weight / world.size
            loss, seconds = world.total(share, self._own_clock())
            if not math.isfinite(loss):
                network = self._step.network().with_loss(self._loss)
                raise self._failure(epoch, find_cause(network, rate, *(t.numpy(force=True) for t in pair)))
            losses.append(loss)
            self._steps += 1
            progress = self._progress(epoch - 1 + number / self._batches.steps, seconds)
            on_step(min(progress, 1))
            if progress >= 1:
                break
        return sum(losses) / len(losses), rate

    def _close(self, number: int, train_loss: float | None, rate: float | None) -> Epoch:
        """Score the weights and, if they are sound, record them."""
        before, started = self._snapshot.model, time.monotonic()
        model = before.with_network(self._step.network())
        scores = self._validate(model)
        self._closing = time.monotonic() - started
        if not all(np.isfinite(a).all() for a in (np.array(scores), *model.network.weights.values())):
            raise self._failure(number, find_cause(model.network.with_loss(self._loss), rate))
        epoch = Epoch(number, train_loss, *scores, rate, self._steps, round(self._clock(), 3))
        if self._settings.diagnostics and number:
            epoch = with_diagnostics(epoch, before.network, model.network)
        history = [*self._snapshot.history, epoch]
        self._snapshot = replace(self._snapshot, model=model, memory=self._step.memory(), history=history)
        if self._world.leads:
            self._run.record(self._snapshot)
        return epoch

    def _progress(self, epochs: float, seconds: float) -> float:
        """The share of the run that is done."""
        budget = 60 * (self._settings.minutes or math.inf)
        return max(epochs / (self._settings.epochs or math.inf), seconds / budget)

    def _own_clock(self) -> float:
        # Only the leader's clock counts, so that all processes take the same rate and stop together.
        return (time.monotonic() - self._began + self._closing) * self._world.leads

    def _clock(self) -> float:
        return self._world.total(self._own_clock())[0]

    def _failure(self, epoch: int, cause: str) -> TrainingError:
        history = self._snapshot.history
        kept = f"The snapshot of epoch {history[-1].epoch} is intact." if history else "Nothing was saved."
        return TrainingError(f"The loss became NaN or infinite in epoch {epoch}: {cause}. {kept}")
