"""Rectangles: as users see them, and as slices of an array."""

from collections.abc import Sequence

from legibly.files.places import Box as Box

Area = tuple[slice, slice]  # rows and columns


def as_area(box: Box) -> Area:
    left, top, right, bottom = box
    return slice(top, bottom), slice(left, right)


def as_box(area: Area) -> Box:
    rows, columns = area
    return columns.start, rows.start, columns.stop, rows.stop


def whole(shape: Sequence[int]) -> Box:
    """The box of an image whose height and width are the first of `shape`."""
    return 0, 0, shape[1], shape[0]


def mapped(box: Box, source: Sequence[float], target: Box) -> Box:
    """`box`, moved and stretched as it takes to bring `source` onto `target`."""
    left, top, right, bottom = (
        round(
            target[axis]
            + (edge - source[axis]) * (target[axis + 2] - target[axis]) / (source[axis + 2] - source[axis])
        )
        for edge, axis in zip(box, (0, 1, 0, 1), strict=True)
    )
    return left, top, max(right, left + 1), max(bottom, top + 1)


def intersection(first: Box, second: Box) -> Box | None:
    """The part that two boxes share, if there is one."""
    left, top = map(max, first[:2], second[:2])
    right, bottom = map(min, first[2:], second[2:])
    return (left, top, right, bottom) if left < right and top < bottom else None
