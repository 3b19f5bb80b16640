"""Bring a sharp image into line with its damaged twin, when one is shifted or slightly turned."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from legibly.data.stack import Pixels

Grey = NDArray[Any]
Motion = NDArray[Any]
"""2×3: from (x, y, 1) in the damaged image to (x, y) in the sharp one."""

# Both images are smoothed first. A lopsided blur then matches at its centre of mass, not its brightest spot.
_SMOOTHING = 4.0
_SIDES = (160, 480, 1440)
_NEGLIGIBLE = 0.5
_WHOLE_PIXEL = 0.15
_LEAST_LIKENESS = 0.7
_LEAST_GAIN = 0.1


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
    """Move `sharp` onto `damaged`, whose own pixels, noise and all, stay as a network will meet them."""
    height, width = sharp.shape[:2]
    corners = np.array([[0, width - 1, 0, width - 1], [0, 0, height - 1, height - 1], [1, 1, 1, 1]])
    motion, likeness = _estimate(_grey(damaged), _grey(sharp))
    shifts = motion @ corners - corners[:2]
    moved = float(np.hypot(*shifts).max())
    if moved < _NEGLIGIBLE or likeness < _LEAST_LIKENESS:
        return Registered(damaged, sharp, 0, likeness >= _LEAST_LIKENESS)

    whole = shifts.mean(axis=1, keepdims=True).round()
    if abs(shifts - whole).max() < _WHOLE_PIXEL:  # then the target need not be interpolated
        motion, shifts = np.hstack([np.eye(2), whole]), whole
    left, top = np.ceil(-shifts.min(axis=1)).clip(min=0).astype(int)
    right, bottom = np.floor((width, height) - shifts.max(axis=1).clip(min=0)).astype(int)
    if 2 * (right - left) < width or 2 * (bottom - top) < height:
        return Registered(damaged, sharp, 0, alike=False)
    warped = _warp(sharp, motion, cv2.INTER_LANCZOS4)
    return Registered(damaged[top:bottom, left:right], warped[top:bottom, left:right], moved, alike=True)


def _estimate(damaged: Grey, sharp: Grey) -> tuple[Motion, float]:
    """The motion, refined from coarse to fine, and the correlation that it reaches."""
    still = np.eye(2, 3, dtype=np.float32)
    motion = still.copy()
    for level, zoom in enumerate(sorted({min(1, side / max(sharp.shape)) for side in _SIDES})):
        fixed, moving = (
            cv2.resize(each, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            for each in (damaged, sharp)
        )
        motion[:, 2] *= zoom
        if level == 0:
            motion[:, 2] = cv2.phaseCorrelate(fixed - fixed.mean(), moving - moving.mean())[0]
        fixed, moving = (
            cv2.GaussianBlur(each, (0, 0), max(1, _SMOOTHING * zoom)) for each in (fixed, moving)
        )
        before = cv2.computeECC(fixed, moving)
        try:
            after, motion = cv2.findTransformECC(fixed, moving, motion, cv2.MOTION_EUCLIDEAN)
        except cv2.error:  # it did not converge
            return still, before
        motion[:, 2] /= zoom
    # A motion must explain a fair part of the difference, or it is only fitting noise.
    return (motion, after) if 1 - after < (1 - _LEAST_GAIN) * (1 - before) else (still, before)


def _grey(pixels: Pixels) -> Grey:
    return np.atleast_3d(pixels).mean(axis=2, dtype=np.float32) / np.iinfo(pixels.dtype).max


def _warp(image: Pixels, motion: Motion, interpolation: int) -> Pixels:
    flags = interpolation | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, motion, image.shape[1::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
