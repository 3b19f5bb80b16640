"""People's own PyTorch modules as models, and trained weights back into them.

PyTorch's ONNX exporter traces the module, and the ONNX importer does the rest. So a module and its ONNX
file are read by the same code.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from legibly.arrays import Array
from legibly.errors import InputError, needs_extra
from legibly.network import Model, Network
from legibly.network.formats.onnx.draft import ToSource
from legibly.network.formats.onnx.importer import TRIAL_SIZE, Imported, import_graph
from legibly.network.geometry import geometries, trial_shape
from legibly.network.model import Prediction
from legibly.pytorch.functional import TorchNetwork

Module = TypeVar("Module", bound=nn.Module)
_LARGEST_MISMATCH = 0.05  # relative; it leaves room for a module that computes in 16 bits


def from_torch(
    module: nn.Module,
    *,
    channels: int | None = None,
    value_range: tuple[float, float] | None = None,
    predicts: Prediction | None = None,
) -> Model:
    """Convert a PyTorch module into a model that computes what the module does in eval mode.

    Args:
        module: Takes one N×C×H×W tensor and gives one. It is left as it is.
        channels: C. By default that of the module's first convolution, or failing that 3 or 1.
        value_range: What black and white are to the module, if not (0, 1).
        predicts: `"residual"` or `"noise"`, if the output is to be added to the input or taken from it.

    Returns:
        A `Model` with a copy of the weights, which is called on N×H×W×C float32 images in 0..1.

    >>> import legibly, numpy as np, torch
    >>> module = torch.nn.Sequential(torch.nn.Conv2d(3, 12, 3, padding=1), torch.nn.PixelShuffle(2))
    >>> legibly.from_torch(module)(np.ones((1, 20, 30, 3), np.float32)).shape
    (1, 40, 60, 3)
    """
    return _imported(module, channels, value_range, predicts).model


def to_torch(model: Model, module: Module) -> Module:
    """Write a model's weights into the PyTorch module that it came from.

    In eval mode the module then computes what the model's network does. After an error it is unchanged.

    Args:
        model: From `from_torch`, or from the module's ONNX file. It may have been trained, saved and loaded.
        module: That module, or another of the same architecture. It is changed in place.

    Returns:
        `module`.

    >>> import legibly, torch
    >>> first, second = torch.nn.Conv2d(1, 1, 3), torch.nn.Conv2d(1, 1, 3)
    >>> legibly.to_torch(legibly.from_torch(first), second).weight.equal(first.weight)
    True
    """
    if not isinstance(model, Model):
        raise InputError(f"to_torch takes a Model and then a module, not a {type(model).__name__} first.")
    fresh, to_source = _imported(module, model.channels, None, None)
    if _architecture(model.network) != _architecture(fresh.network):
        raise InputError("The model has other layers than this module, so its weights do not fit.")
    state = module.state_dict()
    updates: dict[str, Array] = {}
    for name, old, new in _source_weights(fresh.network, model.network, to_source):
        if name not in state:
            if not _same(old, new):
                raise InputError(f"The module has no parameter for {name}, which training has changed.")
        elif not _same(updates.setdefault(name, new), new):
            raise InputError(f"Several layers share {name!r}, and training has made their copies differ.")
    for name, array in updates.items():
        state[name].copy_(torch.tensor(np.ascontiguousarray(array)).reshape(state[name].shape))
    return module


def _source_weights(
    before: Network, after: Network, to_source: dict[str, ToSource]
) -> Iterator[tuple[str, Array, Array]]:
    """Each weight's name in the module, and its values according to each of the two networks."""
    for old, new in zip(before, after, strict=True):
        if old.weights:
            old_values, new_values = (to_source[old.name](layer.weights) for layer in (old, new))
            yield from ((name, old_values[name], array) for name, array in new_values.items())


def _same(a: Array, b: Array) -> bool:
    """Equal but for the rounding of folding."""
    return np.allclose(a, b, rtol=1e-5, atol=1e-6)


def _architecture(network: Network) -> list[Any]:
    """Each layer's block, inputs, window and shapes, without its name."""
    found = geometries(network, trial_shape(network))
    places = {name: place for place, name in enumerate(found)}
    return [
        (
            layer.block,
            [places[name] for name in layer.inputs],
            found[layer.name],
            [w.shape for w in layer.weights.values()],
        )
        for layer in network
    ]


def _imported(
    module: nn.Module,
    channels: int | None,
    value_range: tuple[float, float] | None,
    predicts: Prediction | None,
) -> Imported:
    if not isinstance(module, nn.Module):
        raise InputError(f"The module must be a torch.nn.Module, not a {type(module).__name__}.")
    subject = f"The module {type(module).__name__}"
    parameters = dict(module.named_parameters(remove_duplicate=False))
    # A module that is frozen as a whole was frozen for inference, which says nothing of what to train.
    learnt = {name for name, parameter in parameters.items() if parameter.requires_grad} or parameters.keys()
    like = next(iter(parameters.values()), torch.empty(0))
    with _in_eval_mode(module):
        proto = _as_onnx(module, like, [channels] if channels else _likely_channels(module), subject)
        imported = import_graph(
            proto, subject, value_range, predicts, frozen=module.state_dict().keys() - learnt
        )
        _require_agreement(module, like, imported.model.network, subject)
    return imported


def _likely_channels(module: nn.Module) -> list[int]:
    convolutions = (part for part in module.modules() if isinstance(part, nn.Conv2d | nn.ConvTranspose2d))
    return list(dict.fromkeys([*[part.in_channels for part in convolutions][:1], 3, 1]))


def _as_onnx(module: nn.Module, like: Tensor, channel_counts: list[int], subject: str) -> Any:
    """The module's graph, for the first number of channels that it takes. Tracing computes no pixels."""
    with needs_extra("train"):
        import onnxscript  # noqa: F401  (the exporter's own import of it fails with a longer story)

    errors = []
    for channels in channel_counts:
        x = like.new_zeros(1, channels, *TRIAL_SIZE)
        try:
            with _quiet_exporter():
                # Unoptimised, the graph has every parameter under its own name.
                program: Any = torch.onnx.export(module, (x,), dynamo=True, optimize=False, verbose=False)
            return program.model_proto
        except torch.onnx.OnnxExporterError as error:
            errors.append(error)
    cause: BaseException = errors[0]
    while cause.__cause__:
        cause = cause.__cause__
    reason = str(cause).strip().partition("\n")[0].rstrip(".")
    raise InputError(
        f"{subject} cannot be traced with channels={channel_counts[0]}: {reason:.300}."
    ) from errors[0]


def _require_agreement(module: nn.Module, like: Tensor, network: Network, subject: str) -> None:
    """A trace records one path through the code, so compare the two at another size."""
    count, height, width, channels = trial_shape(network)
    x = torch.rand(count, channels, height, width, generator=torch.Generator().manual_seed(0))
    with torch.no_grad():
        found = TorchNetwork(network)(x)
        try:
            expected = module(x.to(like, copy=True))
        except RuntimeError as error:
            raise InputError(
                f"{subject} fails on {height}×{width} pixels, and a model takes any size."
            ) from error
    if not (
        isinstance(expected, Tensor)
        and expected.shape == found.shape
        and (expected.to(found) - found).abs().max() <= _LARGEST_MISMATCH * found.abs().max()
    ):
        raise InputError(f"{subject} does not give one tensor, or does other things at other sizes.")


@contextmanager
def _in_eval_mode(module: nn.Module) -> Iterator[None]:
    modes = [(part, part.training) for part in module.modules()]
    module.eval()
    try:
        yield
    finally:
        for part, training in modes:
            part.training = training


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter warns about PyTorch's internals and logs tracebacks, on which a user cannot act."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
