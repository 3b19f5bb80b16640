"""The image under restoration: its brightness as the networks read it, and their answers drawn back in."""

import numpy as np

from legibly.arrays import Array
from legibly.kernels.pool import parallel_map
from legibly.restore import cells, colour
from legibly.restore.blur_field import Deblurred
from legibly.restore.boxes import Box, as_area, as_box, intersection, mapped, whole
from legibly.restore.covering import covering_areas
from legibly.restore.finder import TextMap
from legibly.restore.lighting import EvenPage
from legibly.restore.pixels import as_floats, bands, from_floats, white_level
from legibly.restore.progress import Progress
from legibly.restore.result import RestoreSettings, Result, TileKernel
from legibly.restore.text_blocks import TextBlock
from legibly.restore.text_masks import has_sure_text, is_tiny
from legibly.restore.trust import Trust, describe_doubt
from legibly.restore.verdict import Verdict
from legibly.restore.words import painted

TOO_SMALL = "the text is too small to read for certain (--scale 3 enlarges it)"


class Canvas:
    """`grey` has square pixels and runs from 0 to 1, whatever the image does. `regions` are in its pixels."""

    def __init__(self, image: Array, pixel_aspect: float, settings: RestoreSettings) -> None:
        self._original, self._image, self._settings = image, image, settings
        self._white = white_level(image)
        self._weights = colour.grey_weights(image) if image.ndim == 3 else colour.LUMA
        self.grey = cells.with_square_pixels(self._brightness(image), pixel_aspect)
        self.regions = [
            mapped(region, whole(image.shape), whole(self.grey.shape)) for region in settings.regions
        ]
        self._doubt = np.zeros(cells.grid_shape(self.grey.shape), np.float32)
        self._unreliable: list[Box] = []
        self._kernels: list[TileKernel] = []

    def record(self, block: TextBlock, page: EvenPage, answer: Deblurred, trust: Trust) -> None:
        """Record a block's boxes, doubt and kernels for the result."""
        place = self._place(block)
        boxes = [mapped(as_box(area), whole(page.text.shape), place) for area in trust.unreliable]
        if self._settings.regions:
            boxes = [
                part for box in boxes for each in self._settings.regions if (part := intersection(box, each))
            ]
        self._unreliable += boxes
        doubt = self._doubt[block.area]
        np.maximum(doubt, cells.resized(trust.risk, doubt.shape), out=doubt)
        self._kernels += (
            TileKernel(mapped(tile.box, whole(page.pixels.shape), place), blur.kernels[0], page.scale)
            for tile, blur in answer.blurs.items()
            if blur
        )

    def restore_mask(self, page: EvenPage, trust: Trust) -> Array:
        """The cells to redraw. Blank paper follows the marks nearest to it, or its noise would be patchy."""
        boxed = painted(trust.unreliable, trust.improved.shape)
        draw = trust.improved | boxed if self._settings.guess else trust.improved & ~boxed
        # The change fades out inside a box, and is undone there later, so the words beside it stay whole.
        draw |= boxed & cells.grown(draw, 1)
        preserve = (page.marked & ~cells.grown(draw, 2)) | (boxed & ~draw)
        return (cells.distance(draw) < cells.distance(preserve)) & page.allowed

    def draw(self, block: TextBlock, page: EvenPage, sharp: Array, mask: Array, progress: Progress) -> None:
        """Give the block's pixels the brightness of `sharp`, which covers it at any size.

        The change fades out inside the cells of `mask`, so every other pixel stays exactly as it was.
        """
        if self._image is self._original:
            self._image = self._original.copy()
        image = self._image[as_area(self._place(block))]
        shape, target = image.shape[:2], page.as_brightness(sharp) * self._white
        weight = cells.around(mask.astype(np.float32), 3) * mask
        colours = colour.InkColours(image, page.scale, self._weights) if image.ndim == 3 else None

        def draw_band(rows: slice) -> None:
            progress.check()
            share = 1 if mask.all() else (2 * cells.enlarged(weight, shape, rows) - 1).clip(0, 1)
            if np.any(share):
                values = as_floats(image[rows])
                change = (
                    cells.enlarged(target, shape, rows, smooth=True)
                    - colour.brightness(values, self._weights)
                ) * share
                values = colours.applied(values, change, rows) if colours else values + change
                image[rows] = from_floats(values, image.dtype, self._white)

        parallel_map(draw_band, list(bands(shape)))

    def result(self, found: TextMap, text: Array) -> Result:
        """The image as it stands, with its verdict. `text` is the mask of cells that hold any."""
        changed, boxes = self._image is not self._original, tuple(dict.fromkeys(self._unreliable))
        if changed and not self._settings.guess:
            for area in map(as_area, boxes):  # which a neighbouring block may have drawn into
                self._image[area] = self._original[area]
        if boxes:
            own = (mapped(box, whole(self._image.shape), whole(self.grey.shape)) for box in boxes)
            verdict, reason = Verdict.UNRELIABLE, describe_doubt(own, found, text & self._examined())
        elif not changed and is_tiny(found, text & self._examined()):
            places = (as_box(cells.in_pixels(area)) for area in covering_areas(text & self._examined()))
            grid = whole([cells.CELL * count for count in text.shape])
            boxes = tuple(mapped(box, grid, whole(self._image.shape)) for box in places)
            verdict, reason = Verdict.UNRELIABLE, TOO_SMALL
        elif changed or has_sure_text(found) or self.regions:
            verdict, reason = Verdict.RESTORED if changed else Verdict.SHARP, ""
        else:
            verdict, reason = Verdict.SKIPPED, "no text was found"
        text_map, doubt_map = self.on_own_grid(found.text), self.on_own_grid(self._doubt)
        return Result(self._image, verdict, changed, boxes, reason, text_map, doubt_map, tuple(self._kernels))

    def on_own_grid(self, values: Array) -> Array:
        """A map of the cells of `grey`, as one of the image's."""
        return cells.resized(values, cells.grid_shape(self._image.shape))

    def _examined(self) -> Array:
        """The cells in the regions, or all if there are none."""
        mask = np.full(self._doubt.shape, not self.regions)
        for region in self.regions:
            mask[cells.covering(region)] = True
        return mask

    def _place(self, block: TextBlock) -> Box:
        """The block's box in the image."""
        box = as_box(cells.in_pixels(block.area))
        return mapped(
            intersection(box, whole(self.grey.shape)) or box, whole(self.grey.shape), whole(self._image.shape)
        )

    def _brightness(self, image: Array) -> Array:
        grey = np.empty(image.shape[:2], np.float32)

        def convert(rows: slice) -> None:
            np.divide(colour.brightness(as_floats(image[rows]), self._weights), self._white, out=grey[rows])

        parallel_map(convert, list(bands(image.shape)))
        return grey
