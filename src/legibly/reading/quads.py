"""Rectangles at any angle. A quad is 4×2: its corners (x, y), clockwise from the top left of its text."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from legibly.arrays import Array
from legibly.files.lines import Corners


def along(quads: Array) -> Array:
    """The vector from the start of each quad's text to its end. `quads` is …×4×2."""
    return (quads[..., 1, :] - quads[..., 0, :] + quads[..., 2, :] - quads[..., 3, :]) / 2


def lengths(quads: Array) -> Any:
    """Each quad's length along its text: a number for one quad, or an array for many."""
    return np.linalg.norm(along(quads), axis=-1)


def heights(quads: Array) -> Any:
    return lengths(turned(quads, 1))


def turned(quads: Array, quarters: int) -> Array:
    """The same rectangles, for text that is turned clockwise by that many quarter turns."""
    return np.roll(quads, -quarters, axis=-2)


def aligned(quad: Array, direction: Array) -> Array:
    """The same rectangle, for the text that runs most nearly in `direction`."""
    return max((turned(quad, n) for n in range(4)), key=lambda each: along(each) @ direction / lengths(each))


def rotation(direction: Array) -> Array:
    """The 2×2 matrix R for which `points @ R` has `direction` run from left to right."""
    x, y = direction / np.linalg.norm(direction)
    return np.array([[x, -y], [y, x]])


def part(quad: Array, start: float, end: float) -> Array:
    """The part of a quad from `start` to `end`, where its length runs from 0 to 1."""
    top, bottom = quad[1] - quad[0], quad[2] - quad[3]
    return np.array(
        [quad[0] + start * top, quad[0] + end * top, quad[3] + end * bottom, quad[3] + start * bottom]
    )


def midline(quad: Array, shares: Array) -> Array:
    """The N×2 points halfway up the quad, at those shares of its length."""
    return (quad[0] + quad[3]) / 2 + np.outer(shares, along(quad))


def are_inside(points: Array, boxes: Array) -> Array:
    """N×M: whether each of N×2 points lies in each of M×4 boxes."""
    corners = np.reshape(boxes, (1, -1, 2, 2))
    return np.all((corners[:, :, 0] <= points[:, None]) & (points[:, None] <= corners[:, :, 1]), axis=2)


def crosses(quad: Array, boxes: Array) -> Array:
    """For each box, whether the quad's midline passes through it."""
    return np.any(are_inside(midline(quad, np.linspace(0, 1, 32)), boxes), axis=0)


def of_box(box: ArrayLike) -> Array:
    """The quad of a box (left, top, right, bottom)."""
    left, top, right, bottom = np.asarray(box)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]], float)


def as_corners(quad: Array) -> Corners:
    """The quad as plain tuples, for a `Word`."""
    return tuple(map(tuple, quad.round(2).tolist()))


def cut_out(image: Array, quad: Array, height: int) -> Array:
    """What the quad covers of `image`, straightened and `height` pixels high."""
    size = max(round(lengths(quad)), 1), max(round(heights(quad)), 1)
    # OpenCV puts a pixel's middle, and not its corner, at whole coordinates.
    source, target = ((each - 0.5).astype(np.float32) for each in (quad, of_box((0, 0, *size))))
    matrix = cv2.getPerspectiveTransform(source, target)
    straight = cv2.warpPerspective(
        image, matrix, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )
    method = cv2.INTER_AREA if size[1] > height else cv2.INTER_CUBIC
    return cv2.resize(straight, (max(round(size[0] * height / size[1]), 1), height), interpolation=method)
