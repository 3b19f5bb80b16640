"""Sharp pages and a mixture of damage, from which random examples can be drawn without end."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from legibly.data.faults import Damage, Faults, draw_faults
from legibly.data.stack import Pixels
from legibly.data.store import Store
from legibly.restore.cells import resized

SHRUNK_RATE = 0.04  # of crops, whose text may then be too small to read
PHOTOS_KEPT = 0.35  # the other crops of photos are drawn again, since print matters more


@dataclass(frozen=True)
class SharpPages:
    """The training pages of one or more datasets of the camera recipe."""

    stores: Sequence[Store]
    kinds: Sequence[tuple[Damage, float]]
    """Each kind of damage, with its share of the crops."""

    def random_crop(self, rng: Generator, height: int, width: int) -> Pixels:
        """height×width, uint8."""
        store = self.stores[int(rng.integers(len(self.stores)))]
        image, *corner = store.train[rng.integers(len(store.train))]
        factor = rng.uniform(1.4, 3) if rng.random() < SHRUNK_RATE else 1
        size = np.rint([factor * height, factor * width]).astype(int)
        top, left = corner + rng.integers(store.crop, size=2) - size // 2
        region = store.sharp.cut(image, top, left, *size)
        crop = np.rint(255 * resized(region, (height, width))).astype(np.uint8)
        is_photo = np.bincount(crop.ravel()).max() < 0.2 * crop.size  # it has no one tone of paper
        if is_photo and rng.random() > PHOTOS_KEPT:
            return self.random_crop(rng, height, width)
        return crop.reshape(height, width)

    def random_faults(self, rng: Generator) -> Faults:
        """The parameters of one crop's damage."""
        kinds, shares = zip(*self.kinds, strict=True)
        return draw_faults(rng, kinds[rng.choice(len(kinds), p=shares)])
