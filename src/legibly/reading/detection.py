"""Where the lines of text are, and which way they run."""

import math

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.kernels.pool import thread_count
from legibly.pp_ocr import STRIP_HEIGHT, Character, recognise
from legibly.reading import quads
from legibly.reading.detector import detect
from legibly.reading.omissions import with_gaps_marked
from legibly.restore import Progress

_FIRST_PASS_PIXELS, _MAX_PIXELS = 2_000_000, 16_000_000  # in the detector's input
_MIN_SIDE = 64  # pixels, for the detector's strides
# Line heights in the detector's input, in pixels. Outside the good range, it is rescaled to the best.
_GOOD_HEIGHTS, _BEST_HEIGHTS = (22, 90), (32, 60)
_MAX_SKEW = math.radians(8)
_MIN_ELONGATION = 2.5  # length over height: a shorter rectangle may be one tall letter
_HORIZONTAL = np.array([1.0, 0])
_ORIENTATION_SAMPLES = 5  # lines that are read both ways up, to see which way is right


def find_lines(image: Array, text_points: Array, progress: Progress) -> tuple[list[Array], Array]:
    """The quad of each line in an image, and the unit vector along which most text runs.

    `image` is H×W×3 uint8 BGR. `text_points` is N×2 points where text is expected. If the first pass, on a
    shrunken image, finds nothing, the area round them is searched at a higher resolution.
    """
    height, width = image.shape[:2]
    scale = min(1, math.sqrt(_FIRST_PASS_PIXELS / (height * width)))
    found = _detect_in(image, quads.of_box((0, 0, width, height)), scale, progress.part(0, 0.3))
    if not len(found) and scale < 1 and len(text_points):
        area = _enclosing_quad(text_points, _HORIZONTAL, margin=_MIN_SIDE)
        scale = min(1, _max_scale(area))
        found = _detect_in(image, area, scale, progress.part(0.3, 0.6))
    if not len(found):
        return [], _HORIZONTAL
    direction = _reading_direction(image, found)
    line_height = np.median(np.minimum(quads.lengths(found), quads.heights(found)))
    is_well_sized = _GOOD_HEIGHTS[0] <= line_height * scale <= _GOOD_HEIGHTS[1]
    if not is_well_sized or direction[0] < math.cos(_MAX_SKEW):
        # The detector joins lines that are small or askew, and splits large ones, so it runs again.
        area = _enclosing_quad(np.vstack([*found, text_points]), direction, margin=2 * line_height)
        scale = min(np.clip(line_height * scale, *_BEST_HEIGHTS) / line_height, _max_scale(area))
        found = _detect_in(image, area, scale, progress.part(0.6, 1))
    found = found[quads.are_inside(found.mean(axis=1), np.array([0, 0, width, height]))[:, 0]]
    return [_oriented(image, quad, direction) for quad in found], direction


def read_line(image: Array, quad: Array) -> list[Character]:
    """The characters in a quad of `image`."""
    strip = quads.cut_out(image, quad, STRIP_HEIGHT)
    cv2.normalize(strip, strip, 0, 255, cv2.NORM_MINMAX)
    return with_gaps_marked(recognise(strip, thread_count()), strip)


def _detect_in(image: Array, area: Array, scale: float, progress: Progress) -> Array:
    """The N×4×2 rectangles that the detector finds in the quad `area`, seen upright and at `scale`."""
    height, width = image.shape[:2]
    size = max(round(width * min(scale, 1)), 1), max(round(height * min(scale, 1)), 1)
    shrunk = cv2.resize(image, size, interpolation=cv2.INTER_AREA)  # warping alone would alias
    to_image = quads.rotation(quads.along(area)) / scale
    matrix = np.column_stack([to_image, area[0]]) * np.divide(size, (width, height))[:, None]
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # from corners of pixels to their middles
    sides = [max(round(side * scale), _MIN_SIDE) for side in (quads.lengths(area), quads.heights(area))]
    paper = np.median(shrunk[::4, ::4], axis=(0, 1)).tolist()
    view = cv2.warpAffine(
        shrunk, matrix, sides, flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP, borderValue=paper
    )
    return (detect(view, progress) + 0.5) @ to_image.T + area[0]


def _max_scale(area: Array) -> float:
    """The scale at which the quad `area` fills the detector's largest input."""
    return math.sqrt(_MAX_PIXELS / (quads.lengths(area) * quads.heights(area)))


def _enclosing_quad(points: Array, direction: Array, margin: float) -> Array:
    """The quad along `direction` that holds N×2 points."""
    rotation = quads.rotation(direction)
    points = points @ rotation
    (left, top), (right, bottom) = points.min(axis=0) - margin, points.max(axis=0) + margin
    return quads.of_box((left, top, right, bottom)) @ rotation.T


def _reading_direction(image: Array, found: Array) -> Array:
    """The long sides give the axis of the text, and the recogniser says which way along it to read."""
    lengthwise = np.array(
        [quads.turned(each, int(quads.heights(each) > quads.lengths(each))) for each in found]
    )
    elongation = quads.lengths(lengthwise) / quads.heights(lengthwise)
    if elongation.max() < _MIN_ELONGATION:
        return _HORIZONTAL
    # Angles are doubled before they are averaged, so that opposite directions count as the same axis.
    x, y = quads.along(lengthwise).T
    angles = np.arctan2(y, x)
    mean = np.angle(np.sum((elongation - 1) * np.exp(2j * angles))) / 2
    agreement = elongation * np.cos(angles - mean) ** 2
    samples = np.argsort(-agreement)[:_ORIENTATION_SAMPLES]
    axis = quads.along(lengthwise[samples[0]])
    axis *= math.copysign(1, axis[0]) / np.linalg.norm(axis)
    lines = [quads.aligned(quad, axis) for quad in lengthwise[samples]]
    forward, backward = (
        sum(_confident_characters(image, quads.turned(each, n)) for each in lines) for n in (0, 2)
    )
    return -axis if backward > 1.1 * forward + 1 else axis


def _oriented(image: Array, quad: Array, direction: Array) -> Array:
    """The quad, turned to run in `direction`. One across it, like an axis label, goes as it reads best."""
    quad = quads.aligned(quad, direction)
    if quads.heights(quad) < _MIN_ELONGATION * quads.lengths(quad):
        return quad
    return max(
        (quads.turned(quad, n) for n in (0, 1, 3)), key=lambda each: _confident_characters(image, each)
    )


def _confident_characters(image: Array, quad: Array) -> float:
    """A soft count of the letters and digits in the quad that the recogniser is confident of."""
    return sum(each.confidence**8 for each in read_line(image, quad) if each.text.isalnum())
