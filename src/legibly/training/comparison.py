"""Models beside the untouched input and an unsharp mask, on a dataset's validation pairs."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity
from torch import Tensor

from legibly.arrays import Array
from legibly.data import Dataset, as_dataset
from legibly.errors import InputError
from legibly.network import Model
from legibly.training import ocr
from legibly.training.batches import in_parts
from legibly.training.inputs import apply_model, require_fit
from legibly.training.scores import psnr, untouched
from legibly.training.step import single_threaded_torch

log = logging.getLogger(__name__)

Method = Callable[[Tensor, Tensor], Tensor]  # from the damaged images, and the sharp ones for their shape
INPUT, UNSHARP = "input", "unsharp mask"
UNSHARP_SIGMA = 2  # pixels
SSIM_WINDOW = 11  # what a Gaussian of 1.5 pixels needs
SHOWN = 4  # best crops of each model, and as many worst


@dataclass(frozen=True)
class Crop:
    gain: float  # in dB
    images: tuple[Array, Array, Array] = field(repr=False)  # damaged, restored and sharp


@dataclass(frozen=True)
class MethodScore:
    """Means over the crops, with results clipped to 0..1 as a file would have them."""

    name: str
    psnr: float
    ssim: float
    cer: float | None  # in percent, on the whole examples, against what tesseract reads in the sharp ones
    best: list[Crop] = field(repr=False)
    worst: list[Crop] = field(repr=False)


def compare(
    dataset: Any,
    models: Mapping[str, Model],
    *,
    read_text: bool = True,
    on_step: Callable[[float], object] = lambda progress: None,
) -> list[MethodScore]:
    """The scores of the input, of an unsharp mask, and of each model by its name."""
    data = as_dataset(dataset)
    first = data.validation.batch([0], 0)
    if min(first[1].shape[1:3]) < SSIM_WINDOW:
        raise InputError(f"SSIM needs crops of at least {SSIM_WINDOW}×{SSIM_WINDOW}.")
    for name, model in models.items():
        try:
            require_fit(model, *first)
        except InputError as error:
            raise InputError(f"{name} does not suit this data. {error}") from None
    baselines = {INPUT: untouched, UNSHARP: _unsharp_mask}
    methods: list[Method] = [*baselines.values(), *map(_as_method, models.values())]

    with single_threaded_torch():
        psnrs, ssims = _measure(data, methods, on_step)
        rates = _error_rates(data, methods) if read_text else None
        scores = []
        for number, name in enumerate([*baselines, *models]):
            means = float(psnrs[number].mean()), float(ssims[number].mean())
            is_model = number >= len(baselines)
            best, worst = _extremes(data, methods[number], psnrs[number] - psnrs[0]) if is_model else ([], [])
            scores.append(MethodScore(name, *means, rates[number] if rates else None, best, worst))
    return scores


def _as_method(model: Model) -> Method:
    return lambda damaged, _: apply_model(model, damaged)


def _measure(data: Dataset, methods: list[Method], on_step: Callable[[float], object]) -> Array:
    """The PSNR and the SSIM of each method on each crop."""
    measures = np.empty((2, len(methods), len(data.validation)))
    for indices in in_parts(len(data.validation)):
        damaged, sharp = data.validation.batch(indices, 0)
        for number, method in enumerate(methods):
            results = method(damaged, sharp).clamp(0, 1)
            measures[:, number, indices] = psnr(results, sharp).tolist(), list(map(_ssim, results, sharp))
        on_step(indices.stop / len(data.validation))
    return measures


def _error_rates(data: Dataset, methods: list[Method]) -> list[float] | None:
    if not ocr.has_tesseract():
        log.warning("tesseract is not installed, so there is no character error rate.")
        return None
    examples = data.examples()
    truths = ocr.read_all([sharp for _, sharp in examples])
    pairs = [
        [torch.from_numpy(half)[None] for half in pair]
        for pair, truth in zip(examples, truths, strict=True)
        if truth
    ]
    if not pairs:
        log.warning("tesseract finds no text in the sharp examples, so there is no character error rate.")
        return None
    texts = (ocr.read_all([method(*pair)[0].numpy() for pair in pairs]) for method in methods)
    return [ocr.character_error_rate(text, [truth for truth in truths if truth]) for text in texts]


def _extremes(data: Dataset, method: Method, gains: Array) -> tuple[list[Crop], list[Crop]]:
    """The crops on which `method` gains most, and those on which it gains least."""

    def crop(index: int) -> Crop:
        damaged, sharp = data.validation.batch([index], 0)
        images = damaged[0].numpy(), method(damaged, sharp)[0].numpy(), sharp[0].numpy()
        return Crop(float(gains[index]), images)

    order = np.argsort(gains, kind="stable")
    return [*map(crop, order[::-1][:SHOWN])], [*map(crop, order[:SHOWN])]


def _unsharp_mask(damaged: Tensor, sharp: Tensor) -> Tensor:
    x = untouched(damaged, sharp).numpy()
    return torch.from_numpy(2 * x - gaussian_filter(x, UNSHARP_SIGMA, axes=(1, 2)))


def _ssim(image: Tensor, sharp: Tensor) -> float:
    """With the settings of Wang et al. 2004."""
    settings = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return structural_similarity(
        image.numpy(), sharp.expand_as(image).numpy(), data_range=1, channel_axis=2, **settings
    )
