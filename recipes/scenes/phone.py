"""Whole photos of a sheet on a desk, through a simulated phone, with the sheet's true place and words."""

from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.random import Generator

from legibly.arrays import Array
from legibly.data.blurs import Range
from recipes.scenes.backgrounds import texture
from recipes.scenes.originals import Original

_GAMMA = 2.2
_FOCAL_LENGTH = 0.8  # of the photo's longer side
_PATCH = 250  # pixels between the places whose kernels are worked out. The rest is interpolated


@dataclass(frozen=True)
class Shot:
    """How a photo is taken. Lengths are in pixels."""

    defocus: Range = (0.5, 1.2)  # the disc's radius
    sharp_edge: bool = False  # the defocus grows from nothing at the near edge
    shake: Range = (0, 0)  # the longer side of its path
    noise: float = 0.008  # on white paper, as a share of its light
    tilt: Range = (0, 14)  # degrees
    size: Range = (0.72, 0.84)  # the sheet's share of the photo's height
    ink: Range = (0.03, 0.12)  # the share of light that it reflects
    is_sent: bool = False  # halved and compressed, as messaging apps do


SHOTS = {
    "focus": Shot(defocus=(6, 9)),
    "tilt": Shot(defocus=(9, 13), sharp_edge=True, tilt=(25, 35)),
    "shake": Shot(shake=(28, 46)),
    "dim": Shot(defocus=(3, 5), shake=(14, 26), noise=0.03),
    "sent": Shot(defocus=(3.5, 6), shake=(0, 10), is_sent=True),
    "receipt": Shot(defocus=(3, 6), shake=(12, 26), size=(0.5, 0.62), ink=(0.12, 0.28), noise=0.015),
    "sharp": Shot(),
}


@dataclass(frozen=True)
class Photo:
    jpeg: bytes
    homography: Array  # from the original's pixels to the photo's


def photograph(
    rng: Generator, original: Original, shot: Shot, shape: tuple[int, int] = (4000, 3000)
) -> Photo:
    """`original` on a desk. `shape` is the sensor's height and width, both even."""
    homography = _pose(rng, original.pixels.shape, shot, shape)
    ink = rng.uniform(*shot.ink)
    reflectance = ink + (0.8 - ink) * cv2.GaussianBlur(original.pixels, (3, 3), 0.5) / np.float32(255)
    desk = cv2.resize(np.tile(texture(int(rng.integers(1 << 30))), (4, 3)), shape[::-1]) / np.float32(255)
    sheet, cover = (
        cv2.warpPerspective(each, homography, shape[::-1])
        for each in (reflectance, np.ones_like(reflectance))
    )
    light = sheet + (1 - cover) * (0.03 + 0.3 * desk**_GAMMA)
    shade = rng.uniform(0.5, 1, (4, 3)).astype(np.float32)
    light *= cv2.resize(shade, shape[::-1], interpolation=cv2.INTER_CUBIC)

    height, width = original.pixels.shape
    far, near = cv2.perspectiveTransform(np.array([[[width / 2, 0], [width / 2, height]]]), homography)[
        0, :, 1
    ]
    pixels = _developed(rng, _through_lens(rng, light, shot, far, near), shot.noise)
    if shot.is_sent:
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        homography = np.diag([0.5, 0.5, 1]) @ homography
    _, data = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, 72 if shot.is_sent else 90])
    return Photo(data.tobytes(), homography)


def _pose(rng: Generator, sheet: tuple[int, ...], shot: Shot, shape: tuple[int, int]) -> Array:
    """A pinhole camera's view of the sheet, whose top leans away."""
    angles = -np.radians(rng.uniform(*shot.tilt)), rng.normal(0, 0.07), rng.normal(0, 0.05)
    rotation, focal = cv2.Rodrigues(np.array(angles))[0], _FOCAL_LENGTH * max(shape)
    distance = focal * sheet[0] / (rng.uniform(*shot.size) * shape[0])
    camera = np.array([[focal, 0, shape[1] / 2], [0, focal, shape[0] / 2], [0, 0, 1]])
    centred = np.array([[1, 0, -sheet[1] / 2], [0, 1, -sheet[0] / 2], [0, 0, 1]])
    return (
        camera @ np.column_stack([*rotation.T[:2], [*rng.normal(0, 0.01 * distance, 2), distance]]) @ centred
    )


def _through_lens(rng: Generator, light: Array, shot: Shot, far: float, near: float) -> Array:
    """Defocus that follows the depth between those rows, and a camera that turns about all three axes."""
    harmonics = np.arange(1, 7)
    waves = np.cos(np.pi * np.outer(harmonics, np.linspace(0, 1, 400)))
    across, down, roll = (rng.standard_normal((3, 6)) / harmonics**1.4) @ waves
    length, radius = rng.uniform(*shot.shake), rng.uniform(*shot.defocus)
    path = (across + 1j * down) * length / max(np.ptp(across), np.ptp(down))
    roll *= rng.uniform(0.2, 0.5) * length / np.ptp(roll) / (max(light.shape) / 2)

    reach = int(1.5 * length + 1.5 * radius) + 3
    padded = cv2.copyMakeBorder(light, *[2 * _PATCH + reach] * 4, cv2.BORDER_REFLECT)
    result = np.zeros_like(padded)
    tent = np.bartlett(2 * _PATCH + 1)[:-1].astype(np.float32)
    for y, x in product(*(range(0, side + _PATCH, _PATCH) for side in light.shape)):
        depth = np.clip((near - y) / (near - far), 0, 1.2)
        own_radius = max(radius * (depth if shot.sharp_edge else 0.9 + 0.2 * depth), 0.5)
        offset = complex(x - light.shape[1] / 2, y - light.shape[0] / 2)
        kernel = _kernel(path + 1j * offset * roll, own_radius, reach)
        area = np.s_[y + _PATCH : y + 3 * _PATCH + 2 * reach, x + _PATCH : x + 3 * _PATCH + 2 * reach]
        inner = np.s_[reach:-reach, reach:-reach]
        result[area][inner] += cv2.filter2D(padded[area], -1, kernel)[inner] * np.outer(tent, tent)
    rim = 2 * _PATCH + reach
    return result[rim:-rim, rim:-rim]


def _kernel(path: Array, radius: float, reach: int) -> Array:
    offsets = np.arange(-reach, reach + 1)
    rows, columns = ((1 - abs(each[:, None] - offsets)).clip(min=0) for each in (path.imag, path.real))
    near = offsets[abs(offsets) <= radius + 1]
    kernel = cv2.filter2D(rows.T @ columns, -1, (radius + 0.5 - np.hypot(near[:, None], near)).clip(0, 1))
    return (kernel / kernel.sum()).astype(np.float32)


def _developed(rng: Generator, light: Array, noise: float) -> Array:
    """A Bayer sensor, demosaicing, a tone curve, denoising and sharpening: H×W×3 uint8."""
    red, blue = rng.uniform(0.8, 1.05, 2)
    light = light.clip(min=0)
    light[::2, ::2] *= red
    light[1::2, 1::2] *= blue
    light += noise * np.sqrt(light) * rng.standard_normal(light.shape, np.float32)
    colour = cv2.demosaicing((light.clip(0, 1) * 65535).astype(np.uint16), cv2.COLOR_BayerBG2BGR_EA)
    curve = np.linspace(0, 1, 65536) ** (1 / _GAMMA)
    curve += rng.uniform(0, 0.3) * (curve**2 * (3 - 2 * curve) - curve)
    pixels = cv2.bilateralFilter(np.uint8(255 * curve + 0.5)[colour], 5, 900 * noise, 1.5)
    amount = rng.uniform(0.3, 0.8)
    return cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (0, 0), 1.3), -amount, 0)
