"""Bring a sharp image into line with its damaged twin, when one is shifted or slightly turned."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.linalg import inv
from numpy.typing import NDArray

from legibly.data.stack import Pixels

Grey = NDArray[Any]
Motion = NDArray[Any]
"""A matrix from (x, y, 1) in the damaged image to (x, y) in the sharp one."""

# Both images are smoothed first. A lopsided blur then matches at its centre of mass, not its brightest spot.
_SMOOTHING = 7.0
_SIDES = (160, 480, 1440)  # of the levels of the image pyramid
_NEGLIGIBLE = 0.5  # pixels of motion
_WHOLE_PIXEL = 0.15  # a shift this near a whole number of pixels is rounded to it
_LEAST_CORRELATION = 0.7  # the correlation of the smoothed images
_LEAST_GAIN = 0.15  # the share of their difference that a motion must explain
_EDGE_SIGMAS = 1, 3  # of the two Gaussians whose difference keeps edges, and drops noise, stains and shadows
_EDGE_SHIFTS = 3  # pixels each way
_LEAST_EDGE_CORRELATION = 0.3
_STOP = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)


@dataclass(frozen=True)
class Registered:
    """A pair in line, cut to what both images show."""

    damaged: Pixels
    sharp: Pixels
    moved: float
    """How far the sharp image's furthest corner was moved, in pixels."""
    alike: bool
    """Whether the two look like the same scene."""


def register(damaged: Pixels, sharp: Pixels) -> Registered:
    """Move `sharp` onto `damaged`, whose own pixels, noise and all, are not resampled."""
    greys = _grey(damaged), _grey(sharp)
    if np.array_equal(*greys) or _edges_coincide(*greys):
        return Registered(damaged, sharp, 0, alike=True)
    height, width = sharp.shape[:2]
    corners = np.array([[0, width - 1, 0, width - 1], [0, 0, height - 1, height - 1], [1, 1, 1, 1]])
    motion, before, after = _estimate(*greys)
    shifts = motion @ corners - corners[:2]
    moved = float(np.hypot(*shifts).max())
    if not after >= _LEAST_CORRELATION:  # NaN for a blank image
        return Registered(damaged, sharp, 0, alike=False)
    # A motion must explain a fair part of the difference. A small one must explain most, as shake mimics it.
    if moved < _NEGLIGIBLE or after - before <= max(_LEAST_GAIN, _NEGLIGIBLE / moved) * (1 - before):
        return Registered(damaged, sharp, 0, alike=True)

    whole = shifts.mean(axis=1, keepdims=True).round()
    if abs(shifts - whole).max() < _WHOLE_PIXEL:  # then the target need not be interpolated
        motion, shifts = np.hstack([np.eye(2), whole]), whole
    left, top = np.ceil(-shifts.min(axis=1)).clip(min=0).astype(int)
    right, bottom = np.floor((width, height) - shifts.max(axis=1).clip(min=0)).astype(int)
    if 2 * (right - left) < width or 2 * (bottom - top) < height:
        return Registered(damaged, sharp, 0, alike=False)
    warped = _warp(sharp, motion, cv2.INTER_LANCZOS4, cv2.BORDER_REPLICATE)
    return Registered(damaged[top:bottom, left:right], warped[top:bottom, left:right], moved, alike=True)


def _edges_coincide(damaged: Grey, sharp: Grey) -> bool:
    """Whether the edges of each quarter match best with no shift. Quarters show a turn about the middle."""
    reach = _EDGE_SHIFTS
    if min(sharp.shape) < 8 * reach:
        return False
    fixed, moving = (_quarters(_edges(image)) for image in (damaged, sharp))
    strongest = max(quarter.std() for quarter in moving)
    for one, other in zip(fixed, moving, strict=True):
        if other.std() < strongest / 4:  # blank
            continue
        # The sign does not count, since a mask may be white where the ink is black.
        correlation = abs(cv2.matchTemplate(one, other[reach:-reach, reach:-reach], cv2.TM_CCORR_NORMED))
        if correlation[reach, reach] < max(correlation.max(), _LEAST_EDGE_CORRELATION):
            return False
    return True


def _edges(image: Grey) -> Grey:
    fine, coarse = (cv2.GaussianBlur(image, (0, 0), sigma) for sigma in _EDGE_SIGMAS)
    return fine - coarse


def _quarters(image: Grey) -> list[Grey]:
    return [quarter for half in np.array_split(image, 2) for quarter in np.array_split(half, 2, axis=1)]


def _estimate(damaged: Grey, sharp: Grey) -> tuple[Motion, float, float]:
    """The motion, refined from coarse to fine, and the correlation before and after it."""
    motion, before, after = np.eye(3), 1.0, 1.0
    first = True
    for zoom in sorted({min(1, side / max(sharp.shape)) for side in _SIDES}):
        sigma = max(1, _SMOOTHING * zoom)
        rim = round(2 * sigma)  # where smoothing has had to invent pixels
        if min(sharp.shape) * zoom < 4 * rim + 8:  # too little would be left to judge by
            continue
        fixed, moving = (_smoothed(each, zoom, sigma)[rim:-rim, rim:-rim] for each in (damaged, sharp))
        to_level = np.array([[zoom, 0, (zoom - 1) / 2 - rim], [0, zoom, (zoom - 1) / 2 - rim], [0, 0, 1]])
        guess = _best_shift(fixed, moving) if first else to_level @ motion @ inv(to_level)
        first = False
        try:
            after, found = cv2.findTransformECC(
                fixed, moving, guess[:2].astype("f4"), cv2.MOTION_EUCLIDEAN, _STOP
            )
        except cv2.error:  # it did not converge
            return np.eye(2, 3), 0, 0
        overlap = _warp(np.ones(fixed.shape, np.uint8), found, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
        before = cv2.computeECC(fixed, moving, overlap)
        motion = inv(to_level) @ np.vstack([found, [0, 0, 1]]) @ to_level
    return motion[:2], before, after


def _best_shift(fixed: Grey, moving: Grey) -> Motion:
    """Of all shifts up to an eighth of a side, the best. Lines of text have many that are nearly as good."""
    down, across = (side // 8 for side in fixed.shape)
    middle = fixed[down : fixed.shape[0] - down, across : fixed.shape[1] - across]
    *_, (x, y) = cv2.minMaxLoc(cv2.matchTemplate(moving, middle, cv2.TM_CCOEFF_NORMED))
    return np.array([[1, 0, x - across], [0, 1, y - down], [0, 0, 1]])


def _smoothed(image: Grey, zoom: float, sigma: float) -> Grey:
    smaller = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    # ECC takes what lies outside to be 0, which beside white paper would be the strongest edge of all.
    return cv2.GaussianBlur(smaller - smaller.mean(), (0, 0), sigma)


def _grey(pixels: Pixels) -> Grey:
    return np.atleast_3d(pixels).mean(axis=2, dtype=np.float32) / np.iinfo(pixels.dtype).max


def _warp(image: Pixels, motion: Motion, interpolation: int, border: int) -> Pixels:
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, motion, image.shape[1::-1], flags=flags, borderMode=border)
