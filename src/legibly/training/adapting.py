"""The model that a run starts with, fitted to the sizes, channels and loss of its task."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch.nn.functional import interpolate, pixel_unshuffle

from legibly.arrays import Array
from legibly.blocks import SIGMOID
from legibly.errors import InputError
from legibly.network import ARCHITECTURES, GuidedModel, Layer, Model, Network, Preprocessing, layers
from legibly.network.guided import GUIDES
from legibly.network.layers import INPUT
from legibly.training.defaults import follows_practical, is_unet
from legibly.training.settings import Settings
from legibly.training.task import TaskSample

PROBABILITIES = Preprocessing(value_range=(0, 1), predicts="image")


def first_model(
    network: str | Network | Model, sample: TaskSample, settings: Settings, preprocessing: dict[str, Any]
) -> Model:
    """`preprocessing` has the fields of `Preprocessing` that the user gave."""
    gives_probabilities = settings.loss == "cross_entropy"
    if isinstance(network, Model):
        if replace(network.preprocessing, **preprocessing) != network.preprocessing:
            raise InputError("A model keeps its value range and what it predicts, so leave those out.")
        return _ending_in_sigmoid(network) if gives_probabilities else network

    is_built_in = isinstance(network, str) or is_unet(network)
    resembles_input = (sample.scale, sample.outputs) == (1, sample.inputs) and not gives_probabilities
    usual = PROBABILITIES if gives_probabilities else Preprocessing()
    if is_built_in and resembles_input and not follows_practical(network, sample.data.recipe):
        usual = Preprocessing(predicts="residual")
    chosen = replace(usual, **preprocessing)
    if isinstance(network, str):
        body = list(ARCHITECTURES[network](sample.inputs, settings.seed))
        if network == "unet" and not resembles_input:  # its last layer's low rate suits only a residual
            body = [replace(layer, learning_rate={}) if layer.name == "last" else layer for layer in body]
        if network != "unet" and (chosen.predicts != "image" or sample.scale > 1):  # start as `unet` does
            body = _with_last_filters(body, 1, np.array([0]), gain=0.1)
        network = with_outputs(Network(body), sample.inputs, sample.outputs, sample.scale)
    model = Model(network, chosen)
    return _ending_in_sigmoid(model) if gives_probabilities else model


def with_outputs(network: Network, inputs: int, outputs: int, scale: int) -> Network:
    """A built-in network for `inputs` channels, made to write `outputs` at `scale` times the size.

    To enlarge, it writes scale² pixels in the channels of each, and adds them to a bicubic enlargement.
    """
    channels = np.tile(np.arange(outputs) % inputs, scale**2)
    body = _with_last_filters(list(network), inputs, channels)
    if scale > 1:
        shortcut = layers.conv("bicubic", (5, 5, inputs, len(channels)), inputs=(INPUT,))
        shortcut.weights["filters"][...] = _bicubic_filters(inputs, outputs, scale)
        body += [
            shortcut,
            layers.add("sum", network.output, "bicubic"),
            layers.depth_to_space("enlarged", scale),
        ]
    return Network(body)


def without_guides(model: GuidedModel) -> Model:
    """An ordinary model that gives what `model` gives blind, and no doubt."""
    body = _with_last_filters(list(model.network), 2, np.array([0]))
    first = next(number for number, layer in enumerate(body) if layer.weights)
    weights = body[first].weights
    body[first] = replace(body[first], weights=weights | {"filters": weights["filters"][:, :, :: 1 + GUIDES]})
    return Model(Network(body), model.preprocessing)


def _with_last_filters(body: list[Layer], channels: int, chosen: Array, gain: float = 1) -> list[Layer]:
    """The layers, of whose output's `channels` only those numbered in `chosen` are made, in that order."""
    last = [layer for layer in body if layer.weights][-1]
    # Before a `depth_to_space`, the filters come in one group of `channels` for each pixel.
    groups = np.arange(0, len(last.weights["biases"]), channels)
    kept = np.add.outer(groups, chosen).ravel()
    new = replace(last, weights={name: gain * array[..., kept] for name, array in last.weights.items()})
    return [new if layer is last else layer for layer in body]


def _bicubic_filters(inputs: int, outputs: int, scale: int) -> Array:
    """5×5 filters that, with a `depth_to_space`, enlarge each channel, or else the mean of the channels."""
    enlarged_impulses = interpolate(torch.eye(25).view(25, 1, 5, 5), scale_factor=scale, mode="bicubic")
    weights = pixel_unshuffle(enlarged_impulses, scale)[..., 2, 2].numpy().reshape(5, 5, scale**2)
    mixing = np.eye(inputs) if inputs == outputs else np.full((inputs, outputs), 1 / inputs)
    return np.einsum("hwp,io->hwipo", weights, mixing).reshape(5, 5, inputs, -1)


def _ending_in_sigmoid(model: Model) -> Model:
    if model.preprocessing != PROBABILITIES:
        raise InputError("cross_entropy needs a model that predicts the image, in the value range 0 to 1.")
    if model.network.layers[-1].block is SIGMOID:
        return model
    return model.with_network(Network([*model.network, layers.sigmoid("probability")]))
