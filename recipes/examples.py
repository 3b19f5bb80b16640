"""The stream of examples that the shipped network learns from.

In use the network first sees a page blind, and then again with guides made from a kernel that was
fitted to its own last answer. So it is trained on all three: blind crops, crops with their true
kernel, and earlier crops that come round again with the kernel that its answer implied.
"""

from collections import deque
from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch.nn import functional

from legibly.data import Blurs, Damage, Dataset
from legibly.data.damage import MARGIN, damage
from legibly.restore.deconvolution import RADIUS, STRENGTHS, Blur, fit_kernels, guides, periodic, with_noise

BLIND, TOLD = 0.2, 0.38  # shares of a batch. The rest comes round again
WITH_EDGES = 0.25  # the others wrap round, and so stand for the middle of a large page
TINY, SMEARED = 0.05, 0.03  # shrunk or blurred past reading, so that the network learns when to doubt
RESIZED, MISLED = 0.15, 0.04  # of those told: a kernel from elsewhere on the page is a little off, or wrong
PHONED = 0.22  # a phone commits its faults together
WAIT = 64  # examples, before one may come round again

ANY = Damage(blurs=Blurs(defocus=0.27), partly_sharp=0.05)
PHONE = replace(
    ANY, blurs=Blurs(defocus=0.6), linear_light=1, sharpened=0.8, compressed=0.9, quality=(65, 96)
)


@dataclass(frozen=True)
class Example:
    """Images are 1×H×W."""

    blurred: np.ndarray
    sharp: np.ndarray
    has_edges: bool
    blur: Blur | None = None

    def guides(self) -> np.ndarray:
        _, height, width = self.blurred.shape
        if self.blur is None:
            return np.zeros((1, height, width, len(STRENGTHS)), np.float32)
        blurred = periodic(self.blurred, 32) if self.has_edges else self.blurred
        return guides(blurred, self.blur)[:, :height, :width]


class Examples:
    def __init__(self, dataset: Dataset, size: int, seed: list[int]) -> None:
        self._pages, self._size = dataset.train, size
        self._rng = np.random.default_rng(seed)
        self._answered: deque[tuple[Example, np.ndarray]] = deque(maxlen=4 * WAIT)

    def batch(self, count: int) -> list[Example]:
        again = self._rng.binomial(count, 1 - BLIND - TOLD) if len(self._answered) > WAIT + count else 0
        phoned = self._rng.binomial(count - again, PHONED)
        return self._refitted(again) + self._fresh(phoned, PHONE) + self._fresh(count - again - phoned, ANY)

    def remember(self, examples: list[Example], answers: np.ndarray) -> None:
        for example, answer in zip(examples, answers, strict=True):
            # Where the network got nowhere it will mostly get nowhere again, which teaches little.
            has_gained = np.std(answer - example.sharp) < 0.9 * np.std(example.blurred - example.sharp)
            if self._rng.random() < (0.2 if not has_gained else 0.95 if example.blur is None else 0.5):
                self._answered.append((example, answer[None].clip(0, 1)))

    def _fresh(self, count: int, settings: Damage) -> list[Example]:
        if not count:
            return []
        edges = (self._rng.random(count) < WITH_EDGES).tolist()
        result = damage(torch.cat([self._crop(has_edges) for has_edges in edges]), self._rng, settings)
        blurred, sharp = (images.numpy()[:, None, :, :, 0] for images in (result.damaged, result.sharp))
        examples = map(Example, map(self._perhaps_smeared, blurred), sharp, edges)
        return [self._perhaps_told(*pair) for pair in zip(examples, result.kernels.numpy(), strict=True)]

    def _perhaps_smeared(self, blurred: np.ndarray) -> np.ndarray:
        if self._rng.random() > SMEARED:
            return blurred
        smeared = cv2.GaussianBlur(blurred[0], (0, 0), self._rng.uniform(3, 8))[None]
        return self._rng.normal(smeared, self._rng.uniform(0.3, 4) / 255).clip(0, 1).astype(np.float32)

    def _perhaps_told(self, example: Example, kernel: np.ndarray) -> Example:
        if self._rng.random() < BLIND / (BLIND + TOLD):
            return example
        blur, lot = with_noise(example.blurred, example.sharp, kernel[None]), self._rng.random()
        if lot < RESIZED:
            zoom = cv2.getRotationMatrix2D(
                (RADIUS, RADIUS), self._rng.normal(0, 6), 2 ** self._rng.normal(0, 0.25)
            )
            kernel = cv2.warpAffine(kernel, zoom, kernel.shape)
            blur = Blur(kernel[None] / kernel.sum(), blur.noise + np.float32(1e-3))
        elif lot < RESIZED + MISLED and self._answered:
            blur = self._answered[-1][0].blur or blur
        return replace(example, blur=self._varied(blur))

    def _crop(self, has_edges: bool) -> torch.Tensor:
        shrink = int(self._rng.integers(2, 4)) if self._rng.random() < TINY else 1
        size = (self._size + 2 * MARGIN * has_edges) * shrink
        index, seed = self._rng.integers(len(self._pages), size=1), int(self._rng.integers(1 << 31))
        crop = self._pages.sharp_crops(index, seed, size).movedim(3, 1)
        crop = functional.avg_pool2d(crop, shrink) if shrink > 1 else crop
        return (crop if has_edges else functional.pad(crop, [MARGIN] * 4, "circular")).movedim(1, 3)

    def _refitted(self, count: int) -> list[Example]:
        pairs, examples = [self._answered.popleft() for _ in range(count)], []
        for has_edges in False, True:
            if alike := [pair for pair in pairs if pair[0].has_edges == has_edges]:
                blurred = np.concatenate([example.blurred for example, _ in alike])
                answers = np.concatenate([answer for _, answer in alike])
                kernels = fit_kernels(blurred, answers, taper=24 * has_edges)
                blurs = zip(kernels, with_noise(blurred, answers, kernels, is_exact=False).noise, strict=True)
                for (example, _), (kernel, noise) in zip(alike, blurs, strict=True):
                    examples.append(replace(example, blur=self._varied(Blur(kernel[None], noise[None]))))
        return examples

    def _varied(self, blur: Blur) -> Blur:
        """So that nothing rests on the exact strength of the guides."""
        return blur._replace(noise=blur.noise * np.float32(2 ** self._rng.normal(0, 0.7)))
