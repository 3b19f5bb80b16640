"""The pipeline for one page: find the text, then restore and check each blurred block of it."""

import hashlib
from functools import cache, cached_property

from legibly.arrays import Array
from legibly.network import GuidedModel, Model, load
from legibly.network.formats.loading import CHECKER, FINDER, QUICK, SHIPPED
from legibly.restore import cells, thresholds
from legibly.restore.blur_field import deblur_tiles
from legibly.restore.canvas import Canvas
from legibly.restore.checker import assess
from legibly.restore.enlarging import enlarge
from legibly.restore.estimates import Solver
from legibly.restore.faint_lines import restore_faint_lines
from legibly.restore.finder import TextMap, find_text
from legibly.restore.moire import without_moire
from legibly.restore.page import SMALLEST_SIDE
from legibly.restore.progress import Progress
from legibly.restore.result import RestoreSettings, Result
from legibly.restore.seed_search import find_seed
from legibly.restore.text_blocks import TextBlock, blocks_in, blocks_of, whole_image
from legibly.restore.text_masks import text_mask
from legibly.restore.touch_up import needs_only_touch_up, spare_faint_marks
from legibly.restore.trust import check
from legibly.restore.verdict import Verdict

_LARGE_BLOCK = 20_000  # cells
_LARGE_TEXT = 36  # pixels
_load_once = cache(load)


class Restorer:
    """Owns the networks: a guided model, its quick model if any, and the shipped finder and checker.

    Threads may share it.
    """

    scale = 1

    def __init__(self, model: GuidedModel) -> None:
        self.model, self.quick = model.fast, model.fast.quick
        self.finder, self.checker = _load_once(FINDER).fast, _load_once(CHECKER).fast

    @property
    def _networks(self) -> list[Model]:
        return [each for each in (self.model, self.quick, self.finder, self.checker) if each]

    @cached_property
    def digest(self) -> str:
        """The SHA-256 of every network that shapes a result, in hexadecimal."""
        digests = (each.result_digest for each in self._networks)
        return hashlib.sha256(" ".join(digests).encode()).hexdigest()

    def restore(
        self, image: Array, settings: RestoreSettings, progress: Progress, pixel_aspect: float
    ) -> Result:
        """See `legibly.restore.restore`, which checks the arguments."""
        if min(image.shape[:2]) < SMALLEST_SIDE:
            return Result(image, Verdict.SKIPPED, changed=False, reason="too small to hold a letter")
        canvas = Canvas(image, pixel_aspect, settings)
        found = find_text(self.finder, canvas.grey, progress.part(0, 0.15))
        text = text_mask(found)
        blocks = self._plan(found, text, canvas)
        for block, share in zip(blocks, progress.part(0.15, 1).split([b.size for b in blocks]), strict=True):
            self._restore_block(block, canvas, share)
        return canvas.result(found, text)

    def text_map(self, image: Array, progress: Progress, pixel_aspect: float) -> Array:
        """`Result.text_map`, without restoring anything."""
        canvas = Canvas(image, pixel_aspect, RestoreSettings())
        return canvas.on_own_grid(find_text(self.finder, canvas.grey, progress).text)

    def has_blurred_text(self, image: Array, progress: Progress, pixel_aspect: float) -> bool:
        """Whether the finder is sure of at least a short word that is hard to read."""
        grey = Canvas(image, pixel_aspect, RestoreSettings()).grey
        found = find_text(self.finder, grey, progress)
        blocks = blocks_of(found, text_mask(found), grey)
        letters = sum(found.letters[block.area][block.sure & ~block.legible].sum() for block in blocks)
        return bool(letters >= thresholds.FIGURE_LETTERS)

    def _plan(self, found: TextMap, text: Array, canvas: Canvas) -> list[TextBlock]:
        if canvas.regions:
            return list(blocks_in(found, canvas.regions))
        if self._is_tuned:  # it may mend damage that the finder does not see as blur, or that hides the text
            blocks = list(blocks_of(found, text, canvas.grey, only_blurred=False)) or [whole_image(found)]
            return [block.with_nothing_legible() for block in blocks]
        return list(blocks_of(found, text, canvas.grey))

    def _restore_block(self, block: TextBlock, canvas: Canvas, progress: Progress) -> None:
        deep, quick = Solver(self.model, progress), Solver(self.quick, progress) if self.quick else None
        seed = find_seed(deep, self.finder, canvas.grey, block)  # its scale, turn, light and first kernel
        if seed is None:
            return
        seed = without_moire(deep, quick, seed, progress.part(0.1, 0.15))
        progress.report(0.15)
        answer = deblur_tiles(deep, quick, seed, progress.part(0.15, 0.85))  # a kernel for each tile
        risk = assess(self.checker, answer, progress)
        if is_touch_up := needs_only_touch_up(block):
            spare_faint_marks(block, seed.page, answer)
        # The finder does as well on large letters at half their size.
        seen = cells.shrunk(answer.sharp, 2 if block.height / seed.page.scale > _LARGE_TEXT else 1)
        found_again = find_text(self.finder, seen, progress.part(0.85, 0.9))
        trust = check(block, seed.page, answer, found_again, risk, progress)
        if not is_touch_up:
            restore_faint_lines(answer.sharp, answer.residual, seed.page.text, block.height / seed.page.scale)
        canvas.record(block, seed.page, answer, trust)
        if block.text.size > _LARGE_BLOCK:  # drawing needs the memory, and the next block has other shapes
            for model in self._networks:
                model.release()
        if (mask := canvas.restore_mask(seed.page, trust)).any():
            sharp = enlarge(seed.turned(deep), answer.sharp, seed.page.scale)
            canvas.draw(block, seed.page, sharp, mask, progress)

    @cached_property
    def _is_tuned(self) -> bool:
        return not self.quick and all(
            self.model.digest != _load_once(path).digest for path in (SHIPPED, QUICK)
        )
