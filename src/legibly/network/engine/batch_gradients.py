"""The loss of a batch and its gradients, with the images shared out among the threads."""

from typing import Any

import numpy as np

from legibly.arrays import Array, Shape
from legibly.blocks.checks import require_finite, require_images
from legibly.errors import InputError, NotFiniteError
from legibly.kernels.pool import add_up, in_parallel, in_slices, thread_count
from legibly.kernels.program import aligned
from legibly.kernels.target import whole_cache_lines
from legibly.network.engine.layer_by_layer import evaluate
from legibly.network.engine.plan import has_kernels
from legibly.network.engine.tiled_runner import images_at_once
from legibly.network.engine.training_pass import TrainingPass
from legibly.network.graph import Network
from legibly.network.layers import LABEL


class Gradients:
    """Computes a batch's loss and the gradients of the weights, on the compiled kernels.

    The weights may be changed in place between calls. Each call overwrites the gradients of the one before,
    so each calling thread needs its own `Gradients`. `output` is what the loss read in the latest call.

    Args:
        network: With float32 weights, and ending in a loss. The loss must be a sum over the batch, since it
            is called on a few images at a time.

    >>> from legibly.blocks import L2_LOSS
    >>> from legibly.network import small
    >>> x = np.ones((2, 8, 8, 1), np.float32)
    >>> loss, gradients = Gradients(small().with_loss(L2_LOSS))(x, label=x)
    >>> gradients["conv1.filters"].shape
    (3, 3, 1, 32)
    """

    def __init__(self, network: Network) -> None:
        if not network.loss:
            raise InputError("The network has no loss. Add one with `with_loss`.")
        if not all(w.dtype == np.float32 and w.flags.c_contiguous for w in network.weights.values()):
            raise InputError("The weights must be contiguous float32 arrays, as `network.copy()` makes them.")
        self.network, self._loss, self._body = network, network.loss, network.without_loss()
        plain_loss = self._loss.inputs == (self._body.output, LABEL) and not self._loss.weights
        self._has_kernels = has_kernels(self._body) and plain_loss and bool(network.weights)
        self._names = list(network.weights)
        self._workers: list[_Worker] = []
        self.output: Array = np.empty(0)

    def __reduce__(self) -> tuple[Any, ...]:
        return Gradients, (self.network,)  # a copy compiles passes of its own

    def __call__(self, x: Array, label: Array, scale: float = 1) -> tuple[float, dict[str, Array]]:
        """Run the network forward and backward.

        Args:
            x: N×H×W×C images.
            label: N images that the network should give for them.
            scale: Multiplies the loss and the gradients. 1 / N makes them means over the batch.

        Returns:
            The loss, and the gradients by the names in `network.weights`.
        """
        require_images(x=x, label=label)
        require_finite(x=x, label=label)
        if len(x) != len(label):
            raise InputError(f"{len(x)} images need {len(x)} labels, not {len(label)}.")
        if not self._has_kernels or x.dtype != np.float32:
            return self._layer_by_layer(x, label, scale)

        threads = min(thread_count(), len(x))
        self._workers += [_Worker(self._body) for _ in range(threads - len(self._workers))]
        workers, group = self._workers[:threads], images_at_once(self._body, x.shape, threads)

        def work(index: int) -> float:
            # Fixed shares make the sums, and so the rounding, the same in every run.
            start, stop = (len(x) * edge // threads for edge in (index, index + 1))
            workers[index].memory.fill(0)
            workers[index].outputs = []
            parts = (slice(first, min(first + group, stop)) for first in range(start, stop, group))
            return sum(self._accumulate(workers[index], x[part], label[part], scale) for part in parts)

        loss = scale * sum(in_parallel(work, threads))
        self.output = np.concatenate([part for worker in workers for part in worker.outputs])
        in_slices(add_up, [worker.memory for worker in workers])
        return loss, {name: np.ascontiguousarray(workers[0].gradients[name]) for name in self._names}

    def _layer_by_layer(self, x: Array, label: Array, scale: float) -> tuple[float, dict[str, Array]]:
        try:
            with np.errstate(all="ignore"):
                result = evaluate(self.network, x, label, dy=scale)
        except NotFiniteError:  # as on the kernels, a run that diverges shows in the loss
            return np.nan, {name: np.full_like(w, np.nan) for name, w in self.network.weights.items()}
        self.output = result.values[self._body.output]
        return scale * float(result.output), {name: result.derivatives[name] for name in self._names}

    def _accumulate(self, worker: "_Worker", x: Array, label: Array, scale: float) -> float:
        passes, block, options = worker.passes(x.shape), self._loss.block, self._loss.options
        passes.input[...] = x
        passes.forward.run()
        worker.outputs.append(passes.output.copy())
        with np.errstate(all="ignore"):  # a run that diverges shows in the loss
            loss = float(block.forward(passes.output, label, **options))
            derivatives = block.derivatives([passes.output, label], np.array(scale, np.float32), options)
        passes.dy[...] = derivatives[0]
        passes.backward.run()
        return loss


class _Worker:
    """One thread's sums of gradients, and its compiled passes for the latest shapes."""

    def __init__(self, network: Network) -> None:
        self._network = network
        sizes = {name: array.size for name, array in network.weights.items()}
        starts = np.cumsum([0, *map(whole_cache_lines, sizes.values())])
        self.memory = aligned(starts[-1])
        self._parts = {
            name: self.memory[start : start + sizes[name]] for name, start in zip(sizes, starts, strict=False)
        }
        self._passes: dict[Shape, TrainingPass] = {}
        self.gradients: dict[str, Array] = {}
        self.outputs: list[Array] = []

    def passes(self, shape: Shape) -> TrainingPass:
        if shape not in self._passes:
            if len(self._passes) > 2:
                del self._passes[next(iter(self._passes))]
            self._passes[shape] = TrainingPass(self._network, shape, self._parts)
            self.gradients = self._passes[shape].gradients
        return self._passes[shape]
