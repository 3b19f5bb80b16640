"""The settings for restoring a page, and its result."""

from dataclasses import dataclass, field
from numbers import Integral
from typing import Any, NamedTuple

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.files.lines import Line, text_of
from legibly.restore.boxes import Box
from legibly.restore.verdict import Verdict

LARGEST_SCALE = 4


@dataclass(frozen=True)
class RestoreSettings:
    """The user's choices that change a page's pixels.

    Args:
        clean: Make the paper white.
        guess: Use the network's output even where it is unreliable, instead of keeping the original.
        regions: Boxes (left, top, right, bottom). Only these are restored, whether or not text is found.
        scale: From 1 to 4: how many times wider and higher the result is.

    >>> RestoreSettings(regions=((10, 20, 300, 80),), scale=2).scale
    2
    """

    clean: bool = False
    guess: bool = False
    regions: tuple[Box, ...] = ()
    scale: int = 1

    def __post_init__(self) -> None:
        if not (isinstance(self.scale, Integral) and 1 <= self.scale <= LARGEST_SCALE):
            raise InputError(f"The scale is a whole number from 1 to {LARGEST_SCALE}, not {self.scale!r}.")


class TileKernel(NamedTuple):
    """The blur that was found for one tile."""

    box: Box
    kernel: Array  # 31×31, summing to 1
    scale: float  # image pixels per kernel pixel


@dataclass(frozen=True)
class Result:
    """What became of one image.

    Attributes:
        image: The restored image: an array or a PIL image, like the input, and `scale` times as large.
            Boxes and maps are always in the input's pixels.
        verdict: `sharp`, `restored`, `unreliable` or `skipped`.
        changed: False if the pixels are the input's, untouched.
        unreliable: Boxes (left, top, right, bottom) round the text that is too blurred to trust.
        reason: Why it was skipped, how much of its text is unreliable, or that it was not checked.
        text_map: H/8×W/8, rounded up: the probability that each cell of 8×8 pixels holds text.
        doubt_map: Likewise: in restored text, the checker's probability that a stroke is wrong.
            Both maps are None if the image was not searched for text.
        kernels: The blur of each tile for which one was fitted.
        lines: The lines of text in reading order, if they were asked for.
    """

    image: Any
    verdict: Verdict
    changed: bool
    unreliable: tuple[Box, ...] = ()
    reason: str = ""
    text_map: Array | None = field(default=None, repr=False)
    doubt_map: Array | None = field(default=None, repr=False)
    kernels: tuple[TileKernel, ...] = field(default=(), repr=False)
    lines: tuple[Line, ...] = field(default=(), repr=False)

    @property
    def text(self) -> str:
        """The lines as one string."""
        return text_of(self.lines)


def as_regions(regions: Any) -> tuple[Box, ...]:
    """A user's boxes, checked."""
    try:
        boxes = tuple((left, top, right, bottom) for left, top, right, bottom in regions)
    except (TypeError, ValueError):
        raise InputError(f"regions is a list of boxes, like [(10, 20, 300, 80)], not {regions!r}.") from None
    for box in boxes:
        if not (all(isinstance(edge, Integral) for edge in box) and box[0] < box[2] and box[1] < box[3]):
            raise InputError(
                f"A region is left, top, right and bottom, in whole numbers and that order, not {box}."
            )
    return tuple((int(left), int(top), int(right), int(bottom)) for left, top, right, bottom in boxes)
