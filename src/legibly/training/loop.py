"""The epochs of a run."""

import logging
import math
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from legibly.data import Dataset
from legibly.errors import TrainingError
from legibly.network import GuidedModel
from legibly.training.batches import Batches, TrainingBatch
from legibly.training.cuda_graph import CudaGraphStep
from legibly.training.divergence import find_cause, stopping_at_nan
from legibly.training.guided.loss import with_doubt
from legibly.training.history import Epoch, with_diagnostics
from legibly.training.picture import save_examples
from legibly.training.run import Run
from legibly.training.settings import Settings
from legibly.training.snapshots import Snapshot
from legibly.training.step import Step
from legibly.training.validation import Validation
from legibly.training.world import World

log = logging.getLogger(__name__)

NEARLY_ALL = 0.99  # of a time budget: what is left is not worth another epoch


class Callbacks(NamedTuple):
    """See `train`."""

    on_step: Callable[[float], object] = lambda progress: None
    on_loss: Callable[[int, float], object] = lambda step, loss: None
    on_epoch: Callable[[Epoch], object] = lambda epoch: None


class Loop:
    """Takes a run from `snapshot`, which has no history if the run is new, to its end."""

    def __init__(
        self, snapshot: Snapshot, data: Dataset, batches: Batches, settings: Settings, run: Run, world: World
    ) -> None:
        self._snapshot, self._data, self._batches, self._settings = snapshot, data, batches, settings
        self._run, self._world = run, world
        model, loss = snapshot.model, settings.loss_block
        self._loss = with_doubt(loss) if isinstance(model, GuidedModel) else loss
        network = model.network.copy().with_loss(self._loss)
        self._step = (CudaGraphStep if settings.cuda_graph else Step)(
            network, settings, world.device, world.size > 1
        )
        if snapshot.optimizer_state:
            self._step.load_state_dict(snapshot.optimizer_state)
        self._validate = Validation(batches, loss, world, with_psnr=data.labels_are_images)
        self._began = time.monotonic() - (snapshot.history[-1].seconds if snapshot.history else 0)
        self._steps = snapshot.history[-1].steps if snapshot.history else 0
        self._validation_seconds = 0.0  # a time budget must leave room for them
        self._startup_seconds = 0.0  # up to the end of the run's first step, which compiles the network

    def run(self, callbacks: Callbacks) -> None:
        is_leader, history = self._world.is_leader, self._snapshot.history
        callbacks = callbacks if is_leader else Callbacks()
        if history and is_leader:
            self._run.publish(self._snapshot)
        if self._snapshot.origin and not history:  # so that the best model is never worse than the start
            callbacks.on_epoch(self._end_epoch(0, None, None))

        number = first = history[-1].epoch if history else 0
        while not number or self._progress(number, self._clock() / NEARLY_ALL) < 1:
            number += 1
            callbacks.on_epoch(self._end_epoch(number, *self._train(number, callbacks)))
        if is_leader and number == first:
            log.info("That is as far as the run was to go. Raise its epochs or minutes to train on.")
        is_outdated = number > first or not self._run.examples.exists()
        if is_leader and is_outdated and self._data.labels_are_images:
            save_examples(self._snapshot.model, self._data, self._run.examples)

    def _train(self, epoch: int, callbacks: Callbacks) -> tuple[float, float]:
        """The mean loss, and the last learning rate."""
        losses, progress = [], self._progress(epoch - 1, self._clock() if self._steps else 0)
        with closing(self._batches.training(epoch)) as batches:
            for number, batch in enumerate(batches, start=1):
                rate = self._settings.rate(epoch, self._steps, progress)
                loss, seconds = self._take_step(batch, rate, epoch)
                losses.append(loss)
                self._steps += 1
                if self._steps == 1:
                    self._startup_seconds = seconds
                progress = self._progress(epoch - 1 + number / self._batches.steps, seconds)
                callbacks.on_loss(self._steps, loss)
                callbacks.on_step(min(progress, 1))
                if progress >= 1:
                    break
        return sum(losses) / len(losses), rate

    def _take_step(self, batch: TrainingBatch, rate: float, epoch: int) -> tuple[float, float]:
        """The loss of all processes together, and the leader's clock after the step."""
        own_loss = math.nan
        with stopping_at_nan():
            own_loss, output = self._step.run(batch.x, batch.label, rate, batch.weight)
        loss, seconds = self._world.total(own_loss * batch.weight / self._world.size, self._own_clock())
        if not math.isfinite(loss):
            network = self._step.network().with_loss(self._loss)
            x, label = batch.x.numpy(force=True), batch.label.numpy(force=True)
            raise self._failure(epoch, find_cause(network, rate, x, label))
        self._batches.note_output(output)
        return loss, seconds

    def _end_epoch(self, number: int, train_loss: float | None, rate: float | None) -> Epoch:
        """Score the weights and, if they are sound, record them."""
        before, started = self._snapshot.model, time.monotonic()
        model = before.with_network(self._step.network())
        scores = self._validate(model)
        self._validation_seconds = time.monotonic() - started
        measured = np.array([score for score in scores if score is not None])
        if not all(np.isfinite(a).all() for a in (measured, *model.network.weights.values())):
            raise self._failure(number, find_cause(model.network.with_loss(self._loss), rate))
        epoch = Epoch(number, train_loss, *scores, rate, self._steps, round(self._clock(), 3))
        if self._settings.diagnostics and number:
            epoch = with_diagnostics(epoch, before.network, model.network)
        history = [*self._snapshot.history, epoch]
        self._snapshot = replace(
            self._snapshot, model=model, optimizer_state=self._step.state_dict(), history=history
        )
        if self._world.is_leader:
            self._run.record(self._snapshot)
        return epoch

    def _progress(self, epochs: float, seconds: float) -> float:
        """The share of the run that is done. A schedule is fitted to the time that the startup leaves."""
        budget = 60 * (self._settings.minutes or math.inf) - self._startup_seconds
        share_of_time = (seconds - self._startup_seconds) / budget if budget > 0 else 1
        return max(epochs / (self._settings.epochs or math.inf), share_of_time)

    def _own_clock(self) -> float:
        # Only the leader's clock counts, so that all processes take the same rate and stop together.
        return (time.monotonic() - self._began + self._validation_seconds) * self._world.is_leader

    def _clock(self) -> float:
        return self._world.total(self._own_clock())[0]

    def _failure(self, epoch: int, cause: str) -> TrainingError:
        history = self._snapshot.history
        kept = f"The snapshot of epoch {history[-1].epoch} is intact." if history else "Nothing was saved."
        return TrainingError(f"The loss became NaN or infinite in epoch {epoch}: {cause}. {kept}")
