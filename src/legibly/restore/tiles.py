"""A page in overlapping tiles, small enough that one kernel serves each."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from legibly.arrays import Array
from legibly.restore import cells
from legibly.restore.boxes import Area, Box, as_box
from legibly.restore.cells import CELL
from legibly.restore.estimates import Patch
from legibly.restore.lighting import EvenPage

_SIDE = 9  # in heights of the text: a few hundred letters
_SIDES = 192, 448  # pixels
_MARGIN = 12  # pixels round a tile that the network also reads. It sees further, but to little effect
_FEATHER = 8  # pixels either side of a seam, over which two tiles are mixed


@dataclass(frozen=True, eq=False)
class Tile:
    place: tuple[int, int]  # its row and column in the grid
    core: Area  # the pixels that it answers for
    window: Area  # the pixels that it reads
    patch: Patch
    text_share: float

    @property
    def box(self) -> Box:
        return as_box(self.core)


def cut_tiles(page: EvenPage, text_height: float) -> list[Tile]:
    """Tiles that cover the marks. All have one shape, so one compiled pass of the network serves."""
    wanted, side = cells.grown(page.marked, 1), float(np.clip(_SIDE * text_height, *_SIDES))
    if not (page.text & wanted).any():
        return []
    text = cells.enlarged((page.text & wanted).astype(np.uint8), page.pixels.shape)
    spans = (
        _spans(span.start * size // count, span.stop * size // count, side, size)
        for span, size, count in zip(cells.bounds(wanted), page.pixels.shape, wanted.shape, strict=True)
    )
    wanted, tiles = cells.enlarged(wanted.astype(np.uint8), page.pixels.shape), []
    for (row, (rows, read_rows)), (column, (columns, read_columns)) in product(*map(enumerate, spans)):
        core, window = (rows, columns), (read_rows, read_columns)
        if wanted[core].any():
            own_text = np.zeros_like(text[window])
            own_text[relative_to(core, window)] = text[core]
            patch = Patch(page.pixels[window][None], own_text, text_height)
            tiles.append(Tile((row, column), core, window, patch, float(text[core].mean())))
    return tiles


def paste(canvas: Array, tile: Tile, values: Array) -> None:
    """Draw a tile's core from `values`, which cover its window. Paste the tiles in the order of `cut_tiles`.

    It fades in over what lies above and to the left, and reaches on under the tiles that follow.
    """
    area, ramps = [], []
    for core, window in zip(tile.core, tile.window, strict=True):
        area.append(slice(max(core.start - _FEATHER, window.start), min(core.stop + _FEATHER, window.stop)))
        rise = (np.arange(area[-1].stop - area[-1].start, dtype=np.float32) + 0.5) / (2 * _FEATHER)
        ramps.append(rise.clip(max=1) if area[-1].start > window.start else np.ones_like(rise))
    rows, columns = area
    canvas[rows, columns] += np.outer(*ramps) * (
        values[relative_to((rows, columns), tile.window)] - canvas[rows, columns]
    )


def relative_to(area: Area, window: Area) -> Area:
    rows, columns = (slice(a.start - w.start, a.stop - w.start) for a, w in zip(area, window, strict=True))
    return rows, columns


def _spans(start: int, stop: int, side: float, size: int) -> list[tuple[slice, slice]]:
    """Along one axis of `size` pixels: equal cores from `start` to `stop`, each with its window."""
    count = max(round((stop - start) / side), 1)
    edges = np.linspace(start, stop, count + 1).round().astype(int).tolist()
    length = min(-(-(max(np.diff(edges)) + 2 * _MARGIN) // CELL) * CELL, size)
    firsts = (int(np.clip(edge - _MARGIN, 0, size - length)) for edge in edges)
    return [
        (slice(a, b), slice(first, first + length))
        for a, b, first in zip(edges, edges[1:], firsts, strict=False)
    ]
