"""A document is what must not be split between training and validation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from legibly.data.stack import Pixels

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class SourceDocument:
    """Sharp pages that belong together."""

    name: str
    pages: int
    read: Callable[[int, float], Pixels]
    """A page as H×W uint8, by its index and a resolution in dots per inch."""
    scalable: bool = False
    """Whether `read` uses the resolution: a PDF's does, and an image's does not."""


def hold_out(documents: Sequence[_Item], share: float) -> list[tuple[_Item, bool]]:
    """Each document with whether it is held out. The last `share` are, but each split gets at least one.

    The last ones are taken and not a random few, because files with neighbouring names tend to be alike.
    """
    training = max(1, min(len(documents) - 1, int(len(documents) * (1 - share) + 1e-9)))
    return [(document, number >= training) for number, document in enumerate(documents)]
