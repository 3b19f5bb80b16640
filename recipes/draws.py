"""What is left to chance in an example: its crop, its faults, and the kernel that the network is told of.

Worker processes draw these, so that a GPU has only the arithmetic to do.
"""

from collections.abc import Iterator, Sequence
from dataclasses import fields, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, IterableDataset, get_worker_info

from legibly.data import Blurs, Damage, DeviceDamage
from legibly.data.blurs import Kernel, random_kernel, scaled
from legibly.data.faults import Faults, draw_faults
from legibly.data.store import Store
from legibly.restore.cells import resized

NO_BLURS = Blurs(gaussian=0, defocus=0, straight_shake=0, curved_shake=0, defocused_shake=0, in_focus=0)
NO_DEVICES = DeviceDamage(**{each.name: 0 for each in fields(DeviceDamage) if each.type is float})
ANY = Damage(blurs=Blurs(defocus=0.27), partly_sharp=0.09, devices=replace(NO_DEVICES, pencil=0.12))
DEVICES = replace(  # each fault more often than in a user's dataset, and under milder blurs
    ANY,
    undamaged=0,
    blurs=Blurs(sigma=(0.4, 2.6), radius=(1, 5), span=(3, 22), shake_radius=(0.7, 2.5)),
    partly_sharp=0.02,
    noise=(0, 6),
    devices=DeviceDamage(
        hard_shadow=0.1,
        show_through=0.13,
        double_image=0.17,
        moire=0.15,
        overexposed=0.15,
        oversampled=0,
        denoised=0.24,
        enlarged=0,
    ),
)
PHONE = replace(  # which commits its faults together
    ANY,
    blurs=Blurs(gaussian=0.05, defocus=0.4, defocused_shake=0.4),
    linear_light=0.6,  # the rest stands for photos that are restored in linear light
    resampled=0.03,
    partly_sharp=0.02,
    uneven_blur=0.4,
    faded_ink=0.6,
    noisy=1,
    noise=(1, 9),
    sharpened=0.8,
    compressed=0.9,
    quality=(60, 96),
    devices=replace(
        NO_DEVICES,
        thermal_print=0.15,
        pencil=0.06,
        wide_defocus=0.06,
        tone_curve=0.6,
        oversampled=0.7,
        demosaiced=0.6,
        denoised=0.6,
        recompressed=0.1,
    ),
)
DIM_ROOM = replace(  # a wide aperture, a long exposure and a high gain
    ANY,
    undamaged=0,
    blurs=replace(NO_BLURS, defocused_shake=1, span=(5, 22), shake_radius=(0.5, 4.5), skew=1),
    noisy=1,
    noise=(1, 10),
    resampled=0,
    sharpened=0.05,
    compressed=0.1,
)
ENLARGED = replace(  # as a thumbnail is, or a page after being restored at a smaller size
    ANY,
    blurs=replace(NO_BLURS, in_focus=0.7, gaussian=0.3, sigma=(0.4, 1.2)),
    noisy=0.3,
    resampled=0,
    sharpened=0,
    compressed=0,
    devices=replace(NO_DEVICES, enlarged=1, enlargement=(1.4, 3.7), recompressed=0.3, quality=(60, 95)),
)
HOPELESS = replace(  # so that the network learns when to doubt
    ANY,
    blurs=replace(NO_BLURS, gaussian=1, defocus=1, sigma=(3.2, 8), truncated=0, radius=(6, 14)),
    noisy=1,
    noise=(0.5, 8),
)
KINDS = (ANY, 0.22), (DEVICES, 0.35), (PHONE, 0.22), (DIM_ROOM, 0.13), (ENLARGED, 0.06), (HOPELESS, 0.02)

PHOTOS_KEPT = 0.35
TINY = 0.04  # shrunk, perhaps past reading
RESIZED, MISLED = 0.15, 0.03  # a kernel from elsewhere on the page is a little off, or wrong


class Draws(NamedTuple):
    crops: Tensor  # N×H×W×1, uint8
    faults: list[Faults]
    told: Tensor  # N×31×31


def drawn(stores: Sequence[Store], count: int, size: int, seed: int, workers: int) -> Iterator[Draws]:
    """Without end, `count` examples at a time, with crops of `size` pixels a side."""
    return iter(DataLoader(_Drawer(stores, count, size, seed), None, num_workers=workers, prefetch_factor=1))


class _Drawer(IterableDataset[Draws]):
    def __init__(self, stores: Sequence[Store], count: int, size: int, seed: int) -> None:
        self._stores, self._count, self._size, self._seed = stores, count, size, seed

    def __iter__(self) -> Iterator[Draws]:
        worker = get_worker_info()
        rng = np.random.default_rng([self._seed, worker.id if worker else 0])
        cv2.setNumThreads(0)
        kinds, shares = zip(*KINDS, strict=True)
        while True:
            crops = np.stack([self._crop(rng) for _ in range(self._count)])
            faults = [draw_faults(rng, kinds[kind]) for kind in rng.choice(len(kinds), self._count, p=shares)]
            told = np.stack([_told(lot.kernel, rng) for lot in faults])
            yield Draws(torch.from_numpy(crops[..., None]), faults, torch.from_numpy(told))

    def _crop(self, rng: Generator) -> np.ndarray:
        store = self._stores[rng.integers(len(self._stores))]
        image, *corner = store.train[rng.integers(len(store.train))]
        size = round(self._size * rng.uniform(1.4, 3)) if rng.random() < TINY else self._size
        top, left = corner + rng.integers(store.crop, size=2) - size // 2
        crop = store.sharp.cut(image, top, left, size, size)
        crop = cv2.convertScaleAbs(resized(crop, (self._size, self._size)), alpha=255)
        is_photo = np.bincount(crop.ravel()).max() < 0.2 * crop.size  # it has no one tone of paper
        return self._crop(rng) if is_photo and rng.random() > PHOTOS_KEPT else crop


def _told(kernel: Kernel, rng: Generator) -> Kernel:
    is_sharp, lot = kernel.max() > 0.9, rng.random()
    if lot < (0.7 if is_sharp else MISLED):  # a page's sharp half is told of the other half's blur
        return random_kernel(rng, ANY.blurs)
    if lot > 1 - RESIZED:
        return scaled(kernel, *2 ** (rng.normal(0, 0.22) + rng.normal(0, 0.08, 2)))
    return kernel
