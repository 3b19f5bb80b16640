"""Where the lines of text are, and which way they run."""

import math

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.reading import quads
from legibly.reading.networks import STRIP_HEIGHT, Character, detect, recognise
from legibly.reading.omissions import with_gaps_marked
from legibly.restore import Progress

_FIRST_PIXELS, _MOST_PIXELS = 2_000_000, 16_000_000  # that the detector takes, at first and at most
_SMALLEST_SIDE = 64  # pixels, for the detector's strides
_GOOD_HEIGHTS, _BEST_HEIGHTS = (22, 90), (32, 60)  # of a line's rectangle, in the detector's pixels
_MOST_SKEW = math.radians(8)
_ELONGATED = 2.5  # a shorter rectangle may be one tall letter
_LEVEL = np.array([1.0, 0])
_VOTERS = 5  # lines that are read both ways up


def find_lines(image: Array, expected: Array, progress: Progress) -> tuple[list[Array], Array]:
    """The quad of each line in an image, and the unit vector along which most text runs.

    `image` is H×W×3 uint8 BGR. `expected` is N×2 points, among which text may lie that is too small to be
    seen at first.
    """
    height, width = image.shape[:2]
    scale = min(1, math.sqrt(_FIRST_PIXELS / (height * width)))
    found = _detected(image, quads.of_box((0, 0, width, height)), scale, progress.part(0, 0.3))
    if not len(found) and scale < 1 and len(expected):
        area = _enclosing(expected, _LEVEL, margin=_SMALLEST_SIDE)
        scale = min(1, _largest_scale(area))
        found = _detected(image, area, scale, progress.part(0.3, 0.6))
    if not len(found):
        return [], _LEVEL
    direction = _direction(image, found)
    line_height = np.median(np.minimum(quads.lengths(found), quads.heights(found)))
    is_well_sized = _GOOD_HEIGHTS[0] <= line_height * scale <= _GOOD_HEIGHTS[1]
    if not is_well_sized or direction[0] < math.cos(_MOST_SKEW):
        # The detector joins lines that are small or askew, and splits large ones, so it looks again.
        area = _enclosing(np.vstack([*found, expected]), direction, margin=2 * line_height)
        scale = min(np.clip(line_height * scale, *_BEST_HEIGHTS) / line_height, _largest_scale(area))
        found = _detected(image, area, scale, progress.part(0.6, 1))
    found = found[quads.are_inside(found.mean(axis=1), np.array([0, 0, width, height]))[:, 0]]
    return [_oriented(image, quad, direction) for quad in found], direction


def read_line(image: Array, quad: Array) -> list[Character]:
    """The characters in a quad of `image`."""
    strip = quads.cut_out(image, quad, STRIP_HEIGHT)
    cv2.normalize(strip, strip, 0, 255, cv2.NORM_MINMAX)
    return with_gaps_marked(recognise(strip), strip)


def _detected(image: Array, area: Array, scale: float, progress: Progress) -> Array:
    """The N×4×2 rectangles that the detector finds in the quad `area`, seen upright and at `scale`."""
    height, width = image.shape[:2]
    size = max(round(width * min(scale, 1)), 1), max(round(height * min(scale, 1)), 1)
    shrunk = cv2.resize(image, size, interpolation=cv2.INTER_AREA)  # warping alone would alias
    to_image = quads.rotation(quads.along(area)) / scale
    matrix = np.column_stack([to_image, area[0]]) * np.divide(size, (width, height))[:, None]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # from corners of pixels to their middles
    sides = [max(round(side * scale), _SMALLEST_SIDE) for side in (quads.lengths(area), quads.heights(area))]
    paper = np.median(shrunk[::4, ::4], axis=(0, 1)).tolist()
    view = cv2.warpAffine(
        shrunk, matrix, sides, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, borderValue=paper
    )
    return (detect(view, progress) + 0.5) @ to_image.T + area[0]


def _largest_scale(area: Array) -> float:
    return math.sqrt(_MOST_PIXELS / (quads.lengths(area) * quads.heights(area)))


def _enclosing(points: Array, direction: Array, margin: float) -> Array:
    """The quad along `direction` that holds N×2 points."""
    rotation = quads.rotation(direction)
    points = points @ rotation
    (left, top), (right, bottom) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return quads.of_box((left, top, right, bottom)) @ rotation.T


def _direction(image: Array, found: Array) -> Array:
    """The long sides give the axis of the text, and the recogniser says which way along it to read."""
    level = np.array([quads.turned(each, int(quads.heights(each) > quads.lengths(each))) for each in found])
    elongation = quads.lengths(level) / quads.heights(level)
    if elongation.max() < _ELONGATED:
        return _LEVEL
    # Doubled angles are the same for both ways along an axis.
    x, y = quads.along(level).T
    angles = np.arctan2(y, x)
    mean = np.angle(np.sum((elongation - 1) * np.exp(2j * angles))) / 2
    agreement = elongation * np.cos(angles - mean) ** 2
    voters = np.argsort(-agreement)[:_VOTERS]
    axis = quads.along(level[voters[0]])
    axis *= math.copysign(1, axis[0]) / np.linalg.norm(axis)
    lines = [quads.aligned(quad, axis) for quad in level[voters]]
    forward, backward = (sum(_legibility(image, quads.turned(each, n)) for each in lines) for n in (0, 2))
    return -axis if backward > 1.1 * forward + 1 else axis


def _oriented(image: Array, quad: Array, direction: Array) -> Array:
    """A line runs as most do, unless it lies across them, as the label of an axis does."""
    quad = quads.aligned(quad, direction)
    if quads.heights(quad) < _ELONGATED * quads.lengths(quad):
        return quad
    return max((quads.turned(quad, n) for n in (0, 1, 3)), key=lambda each: _legibility(image, each))


def _legibility(image: Array, quad: Array) -> float:
    """About how many characters the recogniser is sure of."""
    return sum(each.confidence**8 for each in read_line(image, quad) if each.text.isalnum())
