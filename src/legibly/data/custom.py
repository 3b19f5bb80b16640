"""Datasets from the user's own code: a torch Dataset, or a function that returns batches."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from PIL import Image

from legibly.data.dataset import Batch, Dataset, Device, Example, Indices
from legibly.data.splits import open_dataset
from legibly.errors import InputError

Fetch = Callable[[list[int], Generator], tuple[Any, Any]]

_HELD_OUT = 0.1
_EXAMPLES = 4


@dataclass(frozen=True)
class FetchedSplit:
    """The pairs that `fetch` gives for a range of numbers."""

    fetch: Fetch
    numbers: range
    held_out: bool

    def __len__(self) -> int:
        return len(self.numbers)

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        """The damaged and the sharp crops, each N×H×W×C float32 in 0..1."""
        numbers = [self.numbers[int(index)] for index in indices]
        rng = np.random.default_rng([0 if self.held_out else seed, *numbers])
        damaged, sharp = map(_as_batch, _pair(self.fetch(numbers, rng)))
        if not len(damaged) == len(sharp) == len(numbers):
            raise InputError(
                f"The data was asked for {len(numbers)} pairs but gave {len(damaged)} and {len(sharp)}."
            )
        return damaged.to(device), sharp.to(device)

    def examples(self) -> list[Example]:
        pairs = (self.batch([index], seed=0) for index in range(min(_EXAMPLES, len(self))))
        return [(damaged[0].numpy(), sharp[0].numpy()) for damaged, sharp in pairs]


def as_dataset(source: Any, validation: Any = None, size: int = 4096) -> Dataset:
    """A dataset from a folder's path, a `Dataset`, a torch Dataset or a function.

    Args:
        source: A torch Dataset's items are (damaged, sharp): C×H×W tensors, H×W×C arrays or Pillow images,
            or H×W. A function is called as `source(numbers, rng)` and returns (damaged, sharp), each
            N×H×W×C or N×H×W. Values are floats in 0..1, or uint8 or uint16 over their full range.
        validation: A second torch Dataset or function. By default the last tenth of `source` is held out.
        size: How many pairs a function has: the numbers that it is given are below this.

    Returns:
        A `Dataset`, with the splits `train` and `validation`.

    Example:
        >>> def dimmed(numbers, rng):
        ...     sharp = rng.random((len(numbers), 32, 32))
        ...     return sharp / 2, sharp
        >>> len(as_dataset(dimmed, size=100).train)
        90
    """
    if isinstance(source, Dataset | str | PathLike):
        if validation is not None:
            raise InputError("This dataset has its own validation pairs, so it takes no others.")
        return source if isinstance(source, Dataset) else open_dataset(source)

    fetch, count = _fetcher(source, size)
    tenth = max(1, round(count * _HELD_OUT))
    if validation is None:
        train = FetchedSplit(fetch, range(count - tenth), held_out=False)
        held_out = FetchedSplit(fetch, range(count - tenth, count), held_out=True)
    else:
        train = FetchedSplit(fetch, range(count), held_out=False)
        fetch, count = _fetcher(validation, tenth)
        held_out = FetchedSplit(fetch, range(count), held_out=True)
    if not (train and held_out):
        raise InputError("The data needs at least one pair to train on and one to validate by.")

    # Code cannot be hashed by what it does, so the digest takes the sizes and the first pairs.
    digest = hashlib.sha256(f"{len(train)} {len(held_out)}".encode())
    for half in (*train.batch([0], seed=0), *held_out.batch([0], seed=0)):
        digest.update(half.numpy().tobytes())
    return Dataset(train, held_out, "custom", digest.hexdigest(), held_out.examples)


def _fetcher(source: Any, size: int) -> tuple[Fetch, int]:
    if callable(source):
        return source, size
    if not (hasattr(source, "__len__") and hasattr(source, "__getitem__")):
        raise InputError(
            f"A {type(source).__name__} cannot be a dataset. Give a folder, a function, "
            "or a torch Dataset that has a length."
        )

    def fetch(numbers: list[int], rng: Generator) -> tuple[Any, Any]:
        # Augmentation draws from torch's global generator. Seeding it makes a batch repeatable.
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(1 << 63)))
            pairs = [[_channels_last(half) for half in _pair(source[number])] for number in numbers]
        if len({(damaged.shape, sharp.shape) for damaged, sharp in pairs}) > 1:
            raise InputError(f"Items {numbers} of the Dataset differ in size. Crop them all to one size.")
        damaged, sharp = zip(*pairs, strict=True)
        return np.stack(damaged), np.stack(sharp)

    return fetch, len(source)


def _pair(thing: Any) -> tuple[Any, Any]:
    if not isinstance(thing, tuple | list) or len(thing) != 2:
        raise InputError(f"The data must give a (damaged, sharp) pair, not this {type(thing).__name__}.")
    return thing[0], thing[1]


def _channels_last(image: Any) -> Any:
    if isinstance(image, torch.Tensor):
        return (image.permute(1, 2, 0) if image.ndim == 3 else image).numpy(force=True)
    if isinstance(image, Image.Image) and image.mode in ("1", "P"):  # their values are no brightness
        image = image.convert("L" if image.mode == "1" else "RGB")
    return np.asarray(image)


def _as_batch(images: Any) -> torch.Tensor:
    batch = images.detach() if isinstance(images, torch.Tensor) else torch.from_numpy(np.array(images))
    shape = list(batch.shape)
    if batch.ndim == 3:
        batch = batch[..., None]
    if batch.ndim != 4 or batch.shape[3] > max(4, min(batch.shape[1:3])):
        raise InputError(f"A batch must be N×H×W×C, with the channels last, but the data gave {shape}.")
    if batch.dtype in (torch.uint8, torch.uint16):
        return (batch.float() / torch.iinfo(batch.dtype).max).contiguous()
    # Added noise may overshoot a little; 0..255 in floats overshoots a lot, and NaN fails too.
    if not (batch.is_floating_point() and ((batch - 0.5).abs() < 4).all()):
        raise InputError("The data must give uint8, uint16, or floats from about 0 to 1 with no NaN.")
    return batch.float().contiguous()
