"""Upright boxes that cover a mask closely, even where its lines run askew."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from legibly.arrays import Array
from legibly.restore.boxes import Area

_LEAST_FILL = 0.75  # of a box, by the mask
_SMALLEST_SIDE = 6  # cells: about two lines of text


def covering_areas(mask: Array) -> Iterator[Area]:
    """Each connected part's bounds, halved again and again while they are mostly empty."""
    labels, _ = ndimage.label(mask)
    for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
        part = labels[rows, columns] == number
        if part.mean() >= _LEAST_FILL or min(part.shape) <= _SMALLEST_SIDE:
            yield rows, columns
            continue
        axis, at = _best_cut(part)
        for half, offset in zip(np.split(part, [at], axis), (0, at), strict=True):
            top, left = rows.start + offset * (axis == 0), columns.start + offset * (axis == 1)
            for down, across in covering_areas(half):
                yield slice(top + down.start, top + down.stop), slice(left + across.start, left + across.stop)


def _best_cut(mask: Array) -> tuple[int, int]:
    """The axis and the place at which two boxes cover least. Neither is a sliver."""
    cuts = []
    for axis, lines in enumerate([mask, mask.T]):
        first, end = lines.argmax(axis=1), lines.shape[1] - lines[:, ::-1].argmax(axis=1)
        before, after = (
            (np.maximum.accumulate(end[::step]) - np.minimum.accumulate(first[::step]))
            * np.arange(1, len(lines) + 1)
            for step in (1, -1)
        )
        rim = max(len(lines) // 5, _SMALLEST_SIDE // 2)
        cuts += [(before[at - 1] + after[-at - 1], axis, at) for at in range(rim, len(lines) - rim + 1)]
    return min(cuts)[1:]
