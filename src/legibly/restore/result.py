"""What `restore` is asked for, and what it gives."""

from dataclasses import dataclass

from legibly.blocks.checks import Array
from legibly.restore.verdict import Verdict

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Settings:
    clean: bool = False  # make the paper white
    guess: bool = False  # draw the model's guess where it is unreliable


@dataclass(frozen=True)
class Restored:
    pixels: Array
    verdict: Verdict
    changed: bool
    unreliable: tuple[Box, ...] = ()
    doubt: float = 0  # in the worst text: the error that the model expects, over the contrast there
