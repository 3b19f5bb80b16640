"""Images of any sizes, end to end in one file that is mapped and never loaded."""

import hashlib
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]
"""H×W or H×W×C, uint8 or uint16."""


class Stack:
    """A list of images on disk. `layout` has a row for each: height, width, channels, bytes a value.

    Crops have `channels` channels, which a grey image fills with copies of its one.
    """

    def __init__(self, path: Path, layout: NDArray[np.int64], channels: int) -> None:
        self.layout, self.channels = layout, channels
        self._starts = np.concatenate([[0], layout.prod(axis=1).cumsum()])
        self._bytes = np.asarray(np.memmap(path, np.uint8, "r", shape=int(self._starts[-1])))

    def __len__(self) -> int:
        return len(self.layout)

    def __getitem__(self, number: int) -> Pixels:
        *shape, depth = self.layout[number]
        return self._bytes[self._starts[number] : self._starts[number + 1]].view(f"<u{depth}").reshape(shape)

    def cut(self, number: int, top: int, left: int, height: int, width: int) -> NDArray[np.float32]:
        """A height×width×C crop in 0..1, moved to lie inside the image. A smaller image is mirrored."""
        image = self[number]
        top = max(0, min(top, image.shape[0] - height))
        left = max(0, min(left, image.shape[1] - width))
        crop = image[top : top + height, left : left + width]
        if crop.shape[:2] != (height, width):
            crop = np.pad(
                crop, [(0, height - crop.shape[0]), (0, width - crop.shape[1]), (0, 0)], "symmetric"
            )
        crop = np.broadcast_to(crop, (height, width, self.channels))
        return np.divide(crop, np.iinfo(image.dtype).max, dtype=np.float32)


class StackWriter:
    """Appends images to an open file, and notes what a `Stack` needs to find them again."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.layout: list[tuple[int, ...]] = []
        self.hash = hashlib.sha256()

    def append(self, pixels: Pixels) -> None:
        pixels = np.ascontiguousarray(np.atleast_3d(pixels), f"<u{pixels.itemsize}")
        self._file.write(pixels.data)
        self.hash.update(pixels.data)
        self.layout.append((*pixels.shape, pixels.itemsize))


def to_16_bits(image: NDArray[np.floating]) -> Pixels:
    """Values in 0..1 as they are stored, to within 1e-5."""
    return np.rint(image.clip(0, 1) * 65535).astype(np.uint16)
