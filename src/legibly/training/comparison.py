"""Models beside the untouched input and an unsharp mask, on a dataset's validation pairs."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy.ndimage import gaussian_filter
from skimage.metrics import structural_similarity
from torch import Tensor

from legibly.blocks.checks import Array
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
class Score:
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
) -> list[Score]:
    """The scores of the input, of an unsharp mask, and of each model by its name."""
    data = as_dataset(dataset)
    methods: list[tuple[str, Method]] = [(INPUT, untouched), (UNSHARP, _unsharp_mask)]
    first = data.validation.batch([0], 0)
    if min(first[1].shape[1:3]) < SSIM_WINDOW:
        raise InputError(f"SSIM needs crops of at least {SSIM_WINDOW}×{SSIM_WINDOW}.")
    for name, model in models.items():
        try:
            require_fit(model, *first)
        except InputError as error:
            raise InputError(f"{name} does not suit this data. {error}") from None
        methods.append((name, partial(lambda model, damaged, _: apply_model(model, damaged), model)))

    with single_threaded_torch():
        psnrs, ssims = _measure(data, [method for _, method in methods], on_step)
        rates = _error_rates(data, [method for _, method in methods]) if read_text else None
        scores = []
        for number, (name, method) in enumerate(methods):
            gains = psnrs[number] - psnrs[0]
            order = np.argsort(gains, kind="stable") if number > 1 else np.empty(0, int)
            worst, best = (
                [_crop(data, method, index, gains[index]) for index in end[:SHOWN]]
                for end in (order, order[::-1])
            )
            means = float(psnrs[number].mean()), float(ssims[number].mean())
            scores.append(Score(name, *means, rates[number] if rates else None, best, worst))
    return scores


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


def _crop(data: Dataset, method: Method, index: int, gain: float) -> Crop:
    damaged, sharp = data.validation.batch([index], 0)
    return Crop(float(gain), (damaged[0].numpy(), method(damaged, sharp)[0].numpy(), sharp[0].numpy()))


def _unsharp_mask(damaged: Tensor, sharp: Tensor) -> Tensor:
    x = untouched(damaged, sharp).numpy()
    return torch.from_numpy(2 * x - gaussian_filter(x, UNSHARP_SIGMA, axes=(1, 2)))


def _ssim(image: Tensor, sharp: Tensor) -> float:
    """With the settings of Wang et al. 2004."""
    settings = {"gaussian_weights": True, "sigma": 1.5, "use_sample_covariance": False}
    return structural_similarity(image.numpy(), sharp.numpy(), data_range=1, channel_axis=2, **settings)
