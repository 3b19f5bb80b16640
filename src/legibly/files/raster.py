"""Pixels in the form a file stores them, and how they look on white paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]

# How to turn each EXIF orientation upright: whether to swap the axes, then the steps of rows and of
# columns, where -1 reverses them.
ORIENTATIONS = {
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
    swap, rows, columns = ORIENTATIONS[orientation]
    return (stored.swapaxes(0, 1) if swap else stored)[::rows, ::columns]


def as_stored(seen: Pixels, orientation: int) -> Pixels:
    """The inverse of `upright`. All turns but the two quarter turns undo themselves."""
    return upright(seen, {6: 8, 8: 6}.get(orientation, orientation))


def to_full_range(samples: Pixels, bits: int) -> Pixels:
    """Samples of `bits` bits, stretched over the whole range of their dtype."""
    white = np.iinfo(samples.dtype).max
    if 2**bits - 1 == white:
        return samples
    return np.linspace(0, white, 2**bits).round().astype(samples.dtype).take(samples, mode="clip")


@dataclass(frozen=True)
class Raster:
    """An image's samples. `colour` is H×W×1 grey, H×W×3 RGB or H×W×4 CMYK (0 is no ink).

    `alpha` is H×W×1. Both are uint8, uint16 or floats in 0..1.
    """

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
        """The largest value of a sample."""
        return 1 if self.colour.dtype.kind == "f" else np.iinfo(self.colour.dtype).max

    def samples(self) -> Pixels:
        """The inverse of `of`. Plain grey is H×W."""
        return _squeezed(self.colour if self.alpha is None else np.dstack([self.colour, self.alpha]))

    def upright(self, orientation: int) -> "Raster":
        return Raster.of(upright(self.samples(), orientation), self.cmyk)

    def in_8_bits(self) -> "Raster":
        return self if self.white == 255 else Raster.of((self.samples() >> 8).astype(np.uint8), self.cmyk)

    def visible(self) -> Pixels:
        """What one sees on white paper: H×W or H×W×3, in the same dtype."""
        if self.alpha is None and not self.cmyk:
            return _squeezed(self.colour)
        seen = np.empty_like(self.colour[..., :3])
        for rows in self._bands():
            seen[rows] = self._from_unit(self._on_white(rows))
        return _squeezed(seen)

    def with_visible(self, visible: Pixels) -> "Raster":
        """A raster with the same channels that looks like `visible` on white paper.

        Pixels whose look does not change keep their samples.
        """
        visible = np.atleast_3d(visible)
        if self.alpha is None and not self.cmyk:
            return Raster(visible)
        ink = None if self.alpha is None else self._single_colour(self.alpha)
        colour, alpha = self.colour.copy(), None if self.alpha is None else self.alpha.copy()
        for rows in self._bands():
            wanted = self._to_unit(visible[rows])
            changed = (visible[rows] != self._from_unit(self._on_white(rows))).any(axis=2, keepdims=True)
            if alpha is None:
                new = _rgb_to_cmyk(wanted, self._to_unit(self.colour[rows]))
            elif ink is None:  # undo the blending with white
                new = 1 - (1 - wanted) / np.maximum(self._to_unit(alpha[rows]), 1e-6)
                changed &= alpha[rows] > 0
            else:  # the blur is in the alpha, so that is what must change
                new = self._to_unit(ink)
                opacity = (1 - wanted[..., [ink.argmin()]]) / (1 - new.min())
                np.copyto(alpha[rows], self._from_unit(opacity), where=changed)
            np.copyto(colour[rows], self._from_unit(new), where=changed)
        return Raster(colour, alpha)

    def _single_colour(self, alpha: Pixels) -> Pixels | None:
        """The colour of a picture whose shapes are all in its alpha, as in cut-out text. Else None."""
        if alpha.min() == alpha.max():
            return None
        ink = self.colour[np.unravel_index(alpha.argmax(), alpha.shape[:2])]
        alone = all(((self.colour[rows] == ink) | (alpha[rows] == 0)).all() for rows in self._bands())
        return ink if alone and ink.min() < self.white else None

    def _on_white(self, rows: slice) -> Pixels:
        """Those rows on white paper, in 0..1."""
        colour = self._to_unit(self.colour[rows])
        return (
            _cmyk_to_rgb(colour) if self.alpha is None else 1 - (1 - colour) * self._to_unit(self.alpha[rows])
        )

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


def _squeezed(samples: Pixels) -> Pixels:
    """Contiguous, and H×W if there is one channel."""
    return np.ascontiguousarray(samples[..., 0] if samples.shape[2] == 1 else samples)


def _cmyk_to_rgb(inks: Pixels) -> Pixels:
    return (1 - inks[..., :3]) * (1 - inks[..., 3:])


def _rgb_to_cmyk(rgb: Pixels, before: Pixels) -> Pixels:
    """Inks that print `rgb`. Black keeps the share of the grey that it had in the inks `before`.

    So text in black ink alone stays so, and needs no registration between printing plates.
    """
    grey_before = 1 - _cmyk_to_rgb(before).max(axis=2, keepdims=True)
    share = (before[..., 3:] + 1e-6) / (grey_before + 1e-6)
    black = share * (1 - rgb.max(axis=2, keepdims=True))
    return np.dstack([1 - (rgb + 1e-6) / (1 - black + 1e-6), black])
