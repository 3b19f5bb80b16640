"""Coarse maps of an image, with one value for each square cell of pixels."""

from collections.abc import Callable

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.restore.boxes import Area, Box
from legibly.restore.pixels import as_floats

CELL = 8  # pixels a side
_SQUARE_ENOUGH, _MOST_STRETCH = 1.15, 4  # an aspect beyond the second is a mistake in the file
_BAND = 16  # rows of cells


def grid_shape(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The rows and columns of cells that cover an image. The last may reach beyond it."""
    return tuple(-(-side // CELL) for side in shape[:2])


def shrunk_shape(image: Array, factor: float = CELL) -> tuple[int, ...]:
    """The height and width that `shrunk` gives."""
    return tuple(max(round(side / factor), 1) for side in image.shape[:2])


def shrunk(image: Array, factor: float) -> Array:
    """The mean of each `factor`×`factor` pixels, or nearly that where the sides do not divide."""
    return image if factor == 1 else resized(image, shrunk_shape(image, factor))


def resized(image: Array, shape: tuple[int, ...]) -> Array:
    """Averaged down to that height and width."""
    return cv2.resize(image, (shape[1], shape[0]), interpolation=cv2.INTER_AREA)


def resized_mask(mask: Array, shape: tuple[int, ...]) -> Array:
    """A mask of that height and width, true where `mask` mostly is."""
    return resized(mask.astype(np.float32), shape) > 0.4


def shrunk_floats(pixels: Array, factor: float) -> Array:
    """Stored pixels, shrunk and in 0..1. Integers are shrunk first, to spare memory."""
    return as_floats(
        shrunk(pixels.astype(np.float32, copy=False) if pixels.dtype.kind == "f" else pixels, factor)
    )


def enlarged(cells: Array, shape: tuple[int, ...], rows: slice = slice(None), smooth: bool = False) -> Array:
    """Those `rows` of `cells`, interpolated to cover `shape`. Only they take memory."""
    if cells.shape[:2] == shape[:2]:
        return cells[rows]
    top, bottom, _ = rows.indices(shape[0])
    down = cells.shape[0] / shape[0]
    first, end = max(int(top * down) - 4, 0), int(bottom * down) + 5
    method = cv2.INTER_CUBIC if smooth else cv2.INTER_LINEAR
    if (top, bottom) == (0, shape[0]):
        return cv2.resize(cells, (shape[1], shape[0]), interpolation=method)
    wide = cv2.resize(cells[first:end], (shape[1], len(cells[first:end])), interpolation=method)
    transform = np.array([[1, 0, 0], [0, down, (top + 0.5) * down - 0.5 - first]])
    flags = method | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(
        wide, transform, (shape[1], bottom - top), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )


def means(measure: Callable[..., Array], *images: Array) -> Array:
    """Each cell's mean of `measure(*images)`, which is worked out a band at a time to spare memory."""
    (count, across), height = shrunk_shape(images[0]), len(images[0])
    parts = []
    for first in range(0, count, _BAND):
        end = min(first + _BAND, count)
        values = measure(*(image[first * height // count : end * height // count] for image in images))
        parts.append(resized(values, (end - first, across)))
    return np.vstack(parts)


def around(cells: Array, size: int) -> Array:
    """The mean of the `size`×`size` cells round each."""
    return cv2.blur(cells, (size, size))


def highest(cells: Array, size: int) -> Array:
    return cv2.dilate(cells, np.ones((size, size), np.uint8))


def lowest(cells: Array, size: int) -> Array:
    return cv2.erode(cells, np.ones((size, size), np.uint8))


def spread(image: Array, size: int, shape: tuple[int, ...]) -> Array:
    """A map of `shape`: the highest less the lowest value within `size`×`size` pixels."""
    ranges = highest(image, size)
    ranges -= lowest(image, size)
    return resized(ranges, shape)


def grown(mask: Array, by: int) -> Array:
    return highest(mask.astype(np.uint8), 2 * by + 1).astype(bool)


def distance(mask: Array) -> Array:
    """From each cell to the nearest in `mask`, and very large if there is none."""
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 3).clip(max=1e6)


def within(mask: Array, reach: float) -> Array:
    """The cells that are no further than `reach` from `mask`."""
    return distance(mask) <= reach


def bounds(mask: Array) -> Area:
    """The smallest area that holds all of `mask`."""
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return slice(top, top + height), slice(left, left + width)


def covering(box: Box) -> Area:
    """The cells that a box of pixels touches."""
    left, top, right, bottom = box
    return slice(top // CELL, -(-bottom // CELL)), slice(left // CELL, -(-right // CELL))


def in_pixels(area: Area) -> Area:
    """The pixels of an area of cells. The last cells may reach beyond the image."""
    rows, columns = (slice(span.start * CELL, span.stop * CELL) for span in area)
    return rows, columns


def with_square_pixels(image: Array, aspect: float) -> Array:
    """Stretched along its coarser axis, if a pixel's width over its height is far from 1."""
    if not (aspect > 0 and _SQUARE_ENOUGH < max(aspect, 1 / aspect) <= _MOST_STRETCH):
        return image
    return cv2.resize(image, None, fx=max(aspect, 1), fy=max(1 / aspect, 1), interpolation=cv2.INTER_CUBIC)
