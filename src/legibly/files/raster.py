"""Pixels in the form a file stores them, and how they look on white paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

# For each EXIF orientation, the way to upright: swap the axes or not, then a step for rows and for columns.
TURNS = {
    1: (False, 1, 1),
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def upright(stored: Pixels, orientation: int) -> Pixels:
    """A view of stored pixels, turned the way they are meant to be seen."""
    swap, rows, columns = TURNS[orientation]
    return (stored.swapaxes(0, 1) if swap else stored)[::rows, ::columns]


def as_stored(seen: Pixels, orientation: int) -> Pixels:
    """The inverse of `upright`. All turns but the two quarter turns undo themselves."""
    return upright(seen, {6: 8, 8: 6}.get(orientation, orientation))


def widened(samples: Pixels, bits: int) -> Pixels:
    """Samples of `bits` bits, stretched over the whole range of their dtype."""
    white = np.iinfo(samples.dtype).max
    if 2**bits - 1 == white:
        return samples
    return np.linspace(0, white, 2**bits).round().astype(samples.dtype).take(samples, mode="clip")


@dataclass(frozen=True)
class Raster:
    """`colour` is H×W×1 grey, H×W×3 RGB or H×W×4 CMYK (0 is no ink). `alpha` is H×W×1."""

    colour: Pixels
    alpha: Pixels | None = None

    @classmethod
    def of(cls, samples: Pixels, cmyk: bool = False) -> "Raster":
        """From interleaved samples. The last of two or four channels is alpha, unless they are CMYK."""
        samples = np.atleast_3d(samples)
        if samples.shape[2] in (1, 3) or cmyk:
            return cls(samples)
        return cls(samples[..., :-1], samples[..., -1:])

    @property
    def cmyk(self) -> bool:
        return bool(self.colour.shape[2] == 4)

    @property
    def white(self) -> float:
        return 1 if self.colour.dtype.kind == "f" else np.iinfo(self.colour.dtype).max

    def samples(self) -> Pixels:
        """The inverse of `of`. Plain grey is H×W."""
        return _tidy(self.colour if self.alpha is None else np.dstack([self.colour, self.alpha]))

    def upright(self, orientation: int) -> "Raster":
        return Raster.of(upright(self.samples(), orientation), self.cmyk)

    def in_8_bits(self) -> "Raster":
        return self if self.white == 255 else Raster.of((self.samples() >> 8).astype(np.uint8), self.cmyk)

    def visible(self) -> Pixels:
        """What one sees on white paper: H×W or H×W×3, in the same dtype."""
        if self.alpha is None and not self.cmyk:
            return _tidy(self.colour)
        seen = np.empty_like(self.colour[..., :3])
        for rows in self._bands():
            seen[rows] = self._from_unit(self._seen(rows))
        return _tidy(seen)

    def showing(self, visible: Pixels) -> "Raster":
        """The raster of this kind that shows `visible`. Pixels that look the same keep their samples."""
        visible = np.atleast_3d(visible)
        if self.alpha is None and not self.cmyk:
            return Raster(visible)
        ink = None if self.alpha is None else self._only_ink(self.alpha)
        colour, alpha = self.colour.copy(), None if self.alpha is None else self.alpha.copy()
        for rows in self._bands():
            wanted = self._to_unit(visible[rows])
            changed = (visible[rows] != self._from_unit(self._seen(rows))).any(axis=2, keepdims=True)
            if alpha is None:
                new = _separate(wanted, self._to_unit(self.colour[rows]))
            elif ink is None:
                new = 1 - (1 - wanted) / np.maximum(self._to_unit(alpha[rows]), 1e-6)
                changed &= alpha[rows] > 0
            else:  # under the blurred alpha, no colour could make a stroke dark enough
                new = self._to_unit(ink)
                cover = (1 - wanted[..., [ink.argmin()]]) / (1 - new.min())
                np.copyto(alpha[rows], self._from_unit(cover), where=changed)
            np.copyto(colour[rows], self._from_unit(new), where=changed)
        return Raster(colour, alpha)

    def _only_ink(self, alpha: Pixels) -> Pixels | None:
        """The one colour of a picture that is drawn by its alpha alone, as cut-out text is."""
        if alpha.min() == alpha.max():
            return None
        ink = self.colour[np.unravel_index(alpha.argmax(), alpha.shape[:2])]
        alone = all(((self.colour[rows] == ink) | (alpha[rows] == 0)).all() for rows in self._bands())
        return ink if alone and ink.min() < self.white else None

    def _seen(self, rows: slice) -> Pixels:
        colour = self._to_unit(self.colour[rows])
        return _printed(colour) if self.alpha is None else 1 - (1 - colour) * self._to_unit(self.alpha[rows])

    def _bands(self) -> Iterator[slice]:
        """A few rows at a time, so that no float copy of a whole page is made."""
        height, width = self.colour.shape[:2]
        step = 1 + 2**16 // max(width, 1)
        return (slice(top, top + step) for top in range(0, height, step))

    def _to_unit(self, samples: Pixels) -> Pixels:
        return samples / np.float32(self.white)

    def _from_unit(self, values: Pixels) -> Pixels:
        values = values.clip(0, 1)
        return (values if self.white == 1 else (values * self.white).round()).astype(self.colour.dtype)


def _tidy(samples: Pixels) -> Pixels:
    return np.ascontiguousarray(samples[..., 0] if samples.shape[2] == 1 else samples)


def _printed(inks: Pixels) -> Pixels:
    return (1 - inks[..., :3]) * (1 - inks[..., 3:])


def _separate(rgb: Pixels, before: Pixels) -> Pixels:
    """Inks that print `rgb`. Black keeps its share of the grey, so black text stays on one plate."""
    grey_before = 1 - _printed(before).max(axis=2, keepdims=True)
    share = (before[..., 3:] + 1e-6) / (grey_before + 1e-6)
    black = share * (1 - rgb.max(axis=2, keepdims=True))
    return np.dstack([1 - (rgb + 1e-6) / (1 - black + 1e-6), black])
