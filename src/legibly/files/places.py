"""Rectangles on a page, and the mapping between a picture's pixels and the page's units."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

Point = tuple[float, float]  # x, y
Box = tuple[int, int, int, int]  # left, top, right, bottom
Bounds = tuple[float, float, float, float]  # likewise, but not rounded


@dataclass(frozen=True)
class Place:
    """Where a picture is drawn on its page, as an affine map. By default, the page's units are its pixels."""

    origin: Point = (0, 0)  # where its top left corner lies
    across: Point = (1, 0)  # the step on the page from a pixel to the one on its right
    down: Point = (0, 1)  # and to the one below it
    clip: Bounds = (-math.inf, -math.inf, math.inf, math.inf)  # the page shows none of it outside these

    def on_page(self, points: ArrayLike) -> NDArray[np.float64]:
        """N×2 points in the picture's pixels, in the page's units."""
        return np.asarray(points) @ np.array([self.across, self.down], float) + self.origin

    def in_pixels(self, points: ArrayLike) -> NDArray[np.float64]:
        """The inverse of `on_page`."""
        return np.subtract(points, self.origin) @ np.linalg.inv(np.array([self.across, self.down], float))

    def box_on_page(self, box: Box) -> Box | None:
        """The smallest box round what the page shows of a box of pixels, if it shows any."""
        corners = self.on_page(_corners(box)).clip(self.clip[:2], self.clip[2:])
        return _box_round(corners) if np.ptp(corners, axis=0).all() else None

    def box_in_pixels(self, box: Box) -> Box:
        """The smallest box of pixels round a box on the page. It may reach beyond the picture."""
        return _box_round(self.in_pixels(_corners(box)))

    def is_cropped_away(self, point: Point) -> bool:
        """Whether a point on the page lies outside `clip`."""
        left, top, right, bottom = self.clip
        return not (left <= point[0] <= right and top <= point[1] <= bottom)


def _corners(box: Box) -> list[Point]:
    left, top, right, bottom = box
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _box_round(points: NDArray[np.float64]) -> Box:
    """The bounding box of N×2 points, rounded, and at least one unit wide and high."""
    left, top, right, bottom = (round(edge) for edge in (*points.min(axis=0), *points.max(axis=0)))
    return left, top, max(right, left + 1), max(bottom, top + 1)
