"""The seed: a block's first blur kernel, from which those of all its other tiles are grown."""

from dataclasses import dataclass, replace

import numpy as np

from legibly.arrays import Array
from legibly.restore import cells
from legibly.restore.deconvolution import Blur
from legibly.restore.estimates import Estimate, Solver
from legibly.restore.lighting import EvenPage, even_light
from legibly.restore.text_blocks import TextBlock
from legibly.restore.tiles import Tile, cut_tiles

_FEW_TILES = 9  # over so few, a blur hardly changes
_HARD_BLUR = 0.12  # over the text's height. Up to here, the tile with most text is the easiest


@dataclass(frozen=True)
class Seed:
    """A block in tiles, and the answer for the tile `first`."""

    page: EvenPage
    tiles: list[Tile]
    first: Tile
    estimate: Estimate
    quarter_turns: int = 0  # see `Solver`

    @property
    def doubt(self) -> float:
        return self.estimate.relative_doubt

    @property
    def has_many_tiles(self) -> bool:
        return len(self.tiles) > _FEW_TILES

    def turned(self, solver: Solver) -> Solver:
        """`solver`, showing its network this page's text upright."""
        return replace(solver, quarter_turns=self.quarter_turns)

    def moved_to(self, page: EvenPage, solver: Solver) -> "Seed":
        """The same tiles of a page that differs only in its pixels, with the kernel refined for those."""
        tiles = cut_tiles(page, self.first.patch.text_height)
        return self.restarted(page, tiles, tiles[self.tiles.index(self.first)], self.estimate.blur, solver)

    def restarted(
        self, page: EvenPage, tiles: list[Tile], first: Tile, blur: Blur | None, solver: Solver
    ) -> "Seed":
        """A seed on the tile `first` of another page, turned as this one is, and refined from `blur`."""
        solver = self.turned(solver)
        start = solver.estimate(first.patch, blur)
        return replace(self, page=page, tiles=tiles, first=first, estimate=solver.refine(start, rounds=2))


def seed_at_scale(solver: Solver, grey: Array, block: TextBlock, scale: float) -> Seed | None:
    """Search for the kernel on the easiest tile. None if the block is blank."""
    page = even_light(grey, block, scale)
    tiles = cut_tiles(page, block.height / scale)
    if not tiles:
        return None
    blur = cells.resized(np.nan_to_num(block.relative_blur), page.text.shape) * page.text

    def ease(tile: Tile) -> float:
        own = cells.covering(tile.box)
        return tile.text_share / max(blur[own].sum() / max(page.text[own].sum(), 1), _HARD_BLUR)

    first = max(tiles, key=ease)
    return Seed(page, tiles, first, solver.search(first.patch))
