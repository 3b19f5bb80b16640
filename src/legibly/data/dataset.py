"""What training and evaluation see of any data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import torch

    from legibly.data.sharp_pages import SharpPages

Indices: TypeAlias = "Sequence[int] | NDArray[np.integer] | torch.Tensor"
Device: TypeAlias = "str | torch.device"
Batch: TypeAlias = "tuple[torch.Tensor, torch.Tensor]"
Example: TypeAlias = tuple[NDArray[np.float32], NDArray[np.float32]]


class Split(Protocol):
    """Numbered pairs of a damaged and a sharp crop."""

    def __len__(self) -> int: ...

    def batch(self, indices: Indices, seed: int, device: Device = "cpu") -> Batch:
        """The damaged and the sharp crops, each N×H×W×C float32 in 0..1.

        The same arguments give the same batch. A validation split ignores `seed`.
        """
        ...


@dataclass(frozen=True)
class Dataset:
    """Pairs to learn from, and pairs from other documents to measure by."""

    train: Split
    validation: Split
    recipe: str
    digest: str
    """Identifies the contents, so that a resumed run can tell that its data has changed."""
    examples: Callable[[], list[Example]]
    """A few whole (damaged, sharp) validation pairs, each H×W×C in 0..1."""
    pages: "SharpPages | None" = None
    """The pages behind `train`, if they are damaged as they are drawn. Each crop's kernel is then known."""
    labels_are_images: bool = True
    """If not, a label is whatever the loss takes, there is no PSNR, and epochs are ranked by their loss."""
