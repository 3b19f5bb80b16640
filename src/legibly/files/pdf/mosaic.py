"""Join a page's images into pictures. Many scanners and printer drivers cut one into strips or tiles."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from pikepdf import Matrix, Rectangle

from legibly.files.pdf import streams
from legibly.files.pdf.content import Placement
from legibly.files.pdf.matrices import inverse
from legibly.files.places import Place, Point
from legibly.files.raster import ORIENTATIONS, upright

ImageId = tuple[int, int]  # a PDF object's number and generation

_GAP = 1.0  # points between strips that still count as touching
_TILTED = 1.002  # an image's bounding box over its own area, above which it is not level


@dataclass(frozen=True)
class Mosaic:
    """One picture, made of one image or of several that abut. All pairs are (x, y), once it is upright."""

    pieces: tuple[tuple[Placement, tuple[int, int]], ...]  # each with its top left pixel in the picture
    size: tuple[int, int]  # in pixels
    start: Point  # the top left corner of its bounding box, in points
    end: Point  # the bottom right corner
    repeats: tuple["Mosaic", ...] = ()  # the same images, where the page draws them again

    @property
    def box(self) -> Rectangle:
        return Rectangle(*self.start, *self.end)

    @property
    def first(self) -> Placement:
        """The piece at the top left."""
        return self.pieces[0][0]

    @property
    def image_ids(self) -> frozenset[ImageId]:
        return frozenset(placement.image.objgen for placement, _ in self.pieces)

    @property
    def clip(self) -> Rectangle:
        """The part of `box` that the page shows. Its width or height is not positive if there is none."""
        clips = [placement.clip for placement, _ in self.pieces]
        edges = np.array([(clip.llx, clip.lly, clip.urx, clip.ury) for clip in clips])
        return self.box & Rectangle(*edges[:, :2].min(axis=0), *edges[:, 2:].max(axis=0))

    def places(self) -> tuple[Place, ...]:
        """Each place where the page shows the picture."""
        to_first_image = self._to_page() @ inverse(self.first.matrix)
        places = []
        for mosaic in self, *self.repeats:
            same = next(each for each, _ in mosaic.pieces if each.image.objgen == self.first.image.objgen)
            a, b, c, d, x, y = (to_first_image @ same.matrix).shorthand
            clip = mosaic.clip
            places.append(Place((x, y), (a, b), (c, d), (clip.llx, clip.lly, clip.urx, clip.ury)))
        return tuple(places)

    def _to_page(self) -> Matrix:
        """The matrix from the picture's pixels to the page."""
        if len(self.pieces) == 1:  # it may be tilted
            stored = np.array([[self.first.matrix.transform((x, y)) for x in (0, 1)] for y in (1, 0)])
            (top_left, top_right), (bottom_left, _) = upright(stored, self.first.orientation)
        else:
            (left, top), (right, bottom) = self.start, self.end
            top_left, top_right, bottom_left = np.array([(left, top), (right, top), (left, bottom)])
        across, down = (top_right - top_left) / self.size[0], (bottom_left - top_left) / self.size[1]
        return Matrix(*across, *down, *top_left)


def mosaics_of(placements: Iterable[Placement]) -> list[Mosaic]:
    """The pictures that the images form. One that is drawn several times is listed where it is largest."""
    level: list[Mosaic] = []
    tilted: list[Mosaic] = []
    for placement in placements:
        if placement.area > 0:
            box = placement.box
            is_tilted = box.width * box.height > _TILTED * placement.area
            (tilted if is_tilted else level).append(_of_one_image(placement))
    alike = defaultdict(list)
    for mosaic in _joined(_joined(level, axis=0), axis=1) + tilted:
        alike[mosaic.image_ids, len(mosaic.pieces)].append(mosaic)
    groups = (sorted(group, key=lambda each: -each.box.width * each.box.height) for group in alike.values())
    return [replace(largest, repeats=tuple(others)) for largest, *others in groups]


def _of_one_image(placement: Placement) -> Mosaic:
    width, height = streams.size(placement.image)
    size = (height, width) if ORIENTATIONS[placement.orientation][0] else (width, height)
    box = placement.box
    return Mosaic(((placement, (0, 0)),), size, (box.llx, box.lly), (box.urx, box.ury))


def _joined(mosaics: list[Mosaic], axis: int) -> list[Mosaic]:
    """Join neighbours in one sweep along `axis`: 0 makes rows of tiles, and 1 stacks strips."""
    finished: list[Mosaic] = []
    growing: list[Mosaic] = []
    for new in sorted(mosaics, key=lambda mosaic: mosaic.start[axis]):
        finished += (each for each in growing if each.end[axis] < new.start[axis] - _GAP)
        growing = [each for each in growing if each.end[axis] >= new.start[axis] - _GAP]
        for index, old in enumerate(growing):
            if _continues(old, new, axis):
                x, y = (old.size[0], 0) if axis == 0 else (0, old.size[1])
                moved = tuple((placement, (left + x, top + y)) for placement, (left, top) in new.pieces)
                size = new.size[0] + x, new.size[1] + y
                growing[index] = Mosaic(old.pieces + moved, size, old.start, new.end)
                break
        else:
            growing.append(new)
    return finished + growing


def _continues(old: Mosaic, new: Mosaic, axis: int) -> bool:
    """Whether `new` starts where `old` ends, with the same breadth, resolution and kind of samples."""
    other = 1 - axis
    length_at_old_resolution = new.size[axis] * (old.end[axis] - old.start[axis]) / old.size[axis]
    return (
        old.size[other] == new.size[other]
        and abs(old.end[axis] - new.start[axis]) <= _GAP
        and abs(old.start[other] - new.start[other]) <= _GAP
        and abs(old.end[other] - new.end[other]) <= _GAP
        and math.isclose(
            length_at_old_resolution, new.end[axis] - new.start[axis], rel_tol=0.05, abs_tol=_GAP
        )
        and streams.sample_type(old.first.image) == streams.sample_type(new.first.image)
        and not _is_copy(old, new)
    )


def _is_copy(old: Mosaic, new: Mosaic) -> bool:
    """Two copies of a picture may abut too."""
    return len(old.pieces) == len(new.pieces) and old.image_ids == new.image_ids
