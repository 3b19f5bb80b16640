"""From a dataset's damaged images to what a model reads. Training and evaluation both come this way."""

import torch
from torch import Tensor

from legibly.arrays import describe_shape
from legibly.errors import InputError
from legibly.network import GuidedModel, Model
from legibly.network.geometry import geometries, output_size, padded_size, total_stride, trial_shape
from legibly.training.guided.answers import answers


def model_input(model: Model, damaged: Tensor) -> Tensor:
    """A batch as the model takes it. A grey model takes each colour as an image."""
    if model.channels == 1:
        damaged = as_planes(damaged)
    if damaged.shape[3] != model.channels:
        raise InputError(
            f"The model takes images of {model.channels} channels, but the data has {damaged.shape[3]}."
        )
    return damaged


def training_pair(model: Model, damaged: Tensor, sharp: Tensor) -> tuple[Tensor, Tensor]:
    """What an ordinary model's network is to read, and what it is to write."""
    x = model_input(model, damaged)
    target = target_for(x, with_model_channels(model, damaged, sharp))
    return model.preprocessing.encode(x), model.preprocessing.label(x, target)


def with_model_channels(model: Model, damaged: Tensor, sharp: Tensor) -> Tensor:
    """`sharp`, repeated in each colour if it is grey and the model gives colour for `damaged`."""
    channels = damaged.shape[3]
    if sharp.shape[3] == 1 < channels and (model.channels == 1 or output_channels(model) == channels):
        return sharp.expand(-1, -1, -1, channels)
    return sharp


def output_channels(model: Model) -> int:
    return geometries(model.network, trial_shape(model.network))[model.network.output].shape[3]


def results_for(model: Model, x: Tensor) -> Tensor:
    """The results for a `model_input`."""
    images = x.numpy(force=True)
    results = answers(model, images) if isinstance(model, GuidedModel) else model(images)
    return torch.from_numpy(results).to(x.device)


def require_fit(model: Model, damaged: Tensor, sharp: Tensor, training: bool = False) -> None:
    """The model can make these sharp images from these damaged ones. Training does not pad to the stride."""
    x, sharp = model_input(model, damaged), with_model_channels(model, damaged, sharp)
    if len(x) != len(target_for(x, sharp)):
        raise InputError(
            f"A grey model takes each of the damaged images' {damaged.shape[3]} channels by itself, "
            f"so the sharp ones need one or as many, not {sharp.shape[3]}."
        )
    stride, size, wanted = total_stride(model.network), x.shape[1:3], target_for(x, sharp).shape[1:]
    padded = padded_size(size, stride)
    if training and padded != list(size):
        raise InputError(
            f"This network needs crops whose sides {stride} divides, not {describe_shape(size)}."
        )
    result = tuple(x.shape[1:])
    if not isinstance(model, GuidedModel):
        found = geometries(model.network, (1, *padded, x.shape[3]))
        result = *output_size(model.network, found, size), found[model.network.output].shape[3]
    if result != wanted:
        raise InputError(
            f"From crops of {describe_shape(x.shape[1:])} the network makes {describe_shape(result)}, "
            f"but the sharp ones are {describe_shape(wanted)}."
        )
    if model.preprocessing.predicts != "image" and (result[:2] != size or result[2] > x.shape[3]):
        raise InputError("A network that changes the size of its input can only predict the image.")


def apply_model(model: Model, damaged: Tensor) -> Tensor:
    """The results for a batch on the CPU."""
    return from_planes(results_for(model, model_input(model, damaged)), len(damaged))


def target_for(x: Tensor, sharp: Tensor) -> Tensor:
    """The sharp images, one for each image of the input `x`."""
    return sharp if len(x) == len(sharp) else as_planes(sharp)


def as_planes(images: Tensor) -> Tensor:
    """N×H×W×C to (N·C)×H×W×1."""
    return images if images.shape[3] == 1 else images.movedim(3, 1).flatten(0, 1)[..., None]


def from_planes(images: Tensor, count: int) -> Tensor:
    """A model's results as `count` images again."""
    return images if len(images) == count else images[..., 0].unflatten(0, (count, -1)).movedim(1, 3)
