"""A blur kernel for each tile, since the blur changes across a photo.

Starting at the seed, each tile is deblurred with the kernel of a solved tile nearby, its parent. A new
kernel is then fitted to the answer, for the tiles that follow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from legibly.arrays import Array
from legibly.kernels.pool import parallel_map
from legibly.restore import cells, thresholds
from legibly.restore.deconvolution import Blur, kernel_difference
from legibly.restore.estimates import Estimate, Patch, Solver
from legibly.restore.lighting import EvenPage
from legibly.restore.progress import Progress
from legibly.restore.seed import Seed
from legibly.restore.tiles import Tile, paste

_SMALL_PAGE = 600_000  # pixels; up to this, the best answer takes little time
_STEP_COST = 0.03  # the doubt that a kernel is expected to gain with each tile that it travels
_FAILED_SEARCHES = 2  # on one page. A search takes as long as twenty tiles
_ENOUGH_TEXT = 0.15  # of a tile, to fit a kernel that others can use
_ROUNDS = 3  # of refining a tile's kernel, and of retrying poor tiles


@dataclass(frozen=True)
class Deblurred:
    """The network's answer for a whole `EvenPage`."""

    sharp: Array
    doubt: Array
    residual: Array  # see `Estimate.residual`
    blurs: dict[Tile, Blur | None]
    contrast: float  # of the seed's text


@dataclass(frozen=True)
class _Solution:
    estimate: Estimate
    blur: Blur | None  # for the tiles that start from this one
    is_easy: bool  # the quick network is likely to do for its neighbours
    has_changed: bool = False  # its parent's kernel did not suit it, so its own will hardly suit the next

    @property
    def doubt(self) -> float:
        return self.estimate.relative_doubt


def deblur_tiles(deep: Solver, quick: Solver | None, seed: Seed, progress: Progress) -> Deblurred:
    """Solve every tile of the seed's page."""
    is_small, deep = seed.page.pixels.size <= _SMALL_PAGE, seed.turned(deep)
    field = _BlurField(deep, seed.turned(quick) if quick and not is_small else None, seed)
    if is_small and len(seed.tiles) > 1:
        field.try_one_kernel(seed.page)
    while len(field.solved) < len(seed.tiles):
        progress.report(len(field.solved) / len(seed.tiles))
        field.solve(field.next_wave())
        field.search_failed_tiles()
    for _ in range(_ROUNDS):
        field.solve(field.tiles_to_retry())

    # Blank paper is only smoothed, to match the paper between the lines.
    sharp, doubt = cv2.blur(seed.page.pixels, (9, 9)), np.zeros_like(seed.page.pixels)
    residual = np.zeros_like(doubt)
    estimates = {tile: field.solved[tile].estimate for tile in seed.tiles}
    residuals = parallel_map(Estimate.residual, [*estimates.values()])
    for (tile, estimate), own_residual in zip(estimates.items(), residuals, strict=True):
        paste(residual, tile, own_residual[0])
        paste(sharp, tile, estimate.sharp[0])
        paste(doubt, tile, estimate.doubt[0])
    return Deblurred(
        sharp, doubt, residual, {tile: each.blur for tile, each in estimates.items()}, seed.estimate.contrast
    )


class _BlurField:
    """Tiles are solved in waves of independent ones, so any number of threads gives the same result."""

    def __init__(self, deep: Solver, quick: Solver | None, seed: Seed) -> None:
        self._deep, self._quick, self._tiles = deep, quick, seed.tiles
        self._enough_text = min(_ENOUGH_TEXT, seed.first.text_share / 2)
        self._parents: dict[Tile, Tile] = {}
        self._searched, self._failed_searches = {seed.first}, 0
        self.solved = {seed.first: _deep_solution(seed.estimate, seed.estimate.blur)}

    def try_one_kernel(self, page: EvenPage) -> None:
        """Fit a kernel to the whole page, which is more exact, and accept it for the tiles that it suits."""
        (seed,) = self.solved.values()
        if seed.doubt > thresholds.DOUBTFUL:
            return
        patch = Patch(page.pixels[None], cells.enlarged(page.text.astype(np.uint8), page.pixels.shape))
        whole = self._deep.averaged(self._deep.refine(self._deep.estimate(patch, seed.blur), rounds=2))
        for tile in self._tiles:
            part = Estimate(
                tile.patch, whole.sharp[:, *tile.window], whole.doubt[:, *tile.window], whole.blur
            )
            if part.relative_doubt < max(thresholds.EASY, thresholds.WORSE * seed.doubt):
                self.solved[tile] = _deep_solution(part, whole.blur)

    def next_wave(self) -> dict[Tile, Tile]:
        """The unsolved tiles with the lowest expected doubt, each with its parent."""
        pending = [tile for tile in self._tiles if tile not in self.solved]
        parents, costs = self._best_parents(pending)
        is_next = costs < costs.min() + 0.9 * _STEP_COST
        return {
            tile: parent for tile, parent, chosen in zip(pending, parents, is_next, strict=True) if chosen
        }

    def tiles_to_retry(self) -> dict[Tile, Tile]:
        """Poor tiles near a good one whose kernel they have not tried."""
        poor = [tile for tile, solution in self.solved.items() if solution.doubt > thresholds.RETRY_ABOVE]
        return {
            tile: parent
            for tile, parent in zip(poor, self._best_parents(poor)[0], strict=True)
            if parent not in (tile, self._parents.get(tile)) and self.solved[parent].doubt < thresholds.SHAKY
        }

    def solve(self, wave: dict[Tile, Tile]) -> None:
        solutions = parallel_map(lambda tile: self._from_parent(tile, self.solved[wave[tile]]), [*wave])
        for tile, solution in zip(wave, solutions, strict=True):
            self._keep_if_better(tile, solution)
        self._parents |= wave

    def search_failed_tiles(self) -> None:
        """Where neighbours' kernels fail, the blur may differ. Search afresh on the tile with most text."""
        lost = [tile for tile in self._full_tiles() if self.solved[tile].doubt > thresholds.DOUBTFUL]
        fresh = [tile for tile in lost if tile not in self._searched]
        self._searched.update(fresh)
        if fresh and self._failed_searches < _FAILED_SEARCHES:
            tile = max(fresh, key=lambda tile: tile.text_share)
            estimate = self._deep.search(tile.patch)
            self._keep_if_better(tile, _deep_solution(estimate, estimate.blur))
            self._failed_searches += estimate.relative_doubt > thresholds.SHAKY

    def _keep_if_better(self, tile: Tile, solution: _Solution) -> None:
        if tile not in self.solved or solution.doubt < self.solved[tile].doubt:
            self.solved[tile] = solution

    def _full_tiles(self) -> list[Tile]:
        return [tile for tile in self.solved if tile.text_share >= self._enough_text]

    def _best_parents(self, tiles: Sequence[Tile]) -> tuple[list[Tile], Array]:
        """For each of `tiles`, the solved tile whose kernel should suit it best, and the doubt to expect."""
        sources = self._full_tiles()
        starts, ends = (np.reshape([tile.place for tile in each], (-1, 2)) for each in (sources, tiles))
        costs = _STEP_COST * np.linalg.norm(ends[:, None] - starts, axis=2) + [
            self.solved[t].doubt for t in sources
        ]
        return [sources[number] for number in costs.argmin(axis=1)], costs.min(axis=1)

    def _from_parent(self, tile: Tile, parent: _Solution) -> _Solution:
        """The quick network answers for easy text and bare marks, or else gives the deep one its kernel."""
        blur, is_full = parent.blur, tile.text_share >= self._enough_text
        has_no_text = not tile.text_share
        if self._quick and (parent.is_easy or has_no_text or (parent.has_changed and is_full)):
            estimate = self._quick.estimate(tile.patch, blur)
            if has_no_text or (parent.is_easy and estimate.relative_doubt < thresholds.EASY):
                needs_fit = is_full and estimate.relative_doubt > thresholds.WORSE * parent.doubt
                return _Solution(estimate, estimate.fitted_blur() if needs_fit else blur, is_easy=True)
            blur = estimate.fitted_blur() if is_full else blur
        estimate = self._deep.estimate(tile.patch, blur)
        if parent.doubt < thresholds.DOUBTFUL:  # a tile that is only as hard as its neighbour gains nothing
            enough = max(thresholds.EASY, thresholds.WORSE * parent.doubt)
            estimate = self._deep.refine(estimate, _ROUNDS, enough, least_gain=0.06)
        if not is_full:
            return _deep_solution(estimate, None)
        blur = estimate.fitted_blur()
        has_changed = bool(parent.blur and kernel_difference(parent.blur, blur) > thresholds.CHANGED_KERNEL)
        return replace(_deep_solution(estimate, blur), has_changed=has_changed)


def _deep_solution(estimate: Estimate, blur: Blur | None) -> _Solution:
    return _Solution(estimate, blur, thresholds.QUICK_HANDICAP * estimate.relative_doubt < thresholds.EASY)
