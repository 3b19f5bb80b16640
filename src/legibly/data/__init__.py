"""Pages, damage and datasets. Only drawing batches needs PyTorch, so what does that loads on first use."""

from typing import TYPE_CHECKING, Any

from legibly.data.blurs import Blurs, random_kernels
from legibly.data.dataset import Dataset, Split
from legibly.data.device_faults import DeviceDamage
from legibly.data.faults import Damage
from legibly.data.pages import generate_page, varied_page
from legibly.errors import needs_extra

if TYPE_CHECKING:
    from legibly.data.custom import as_dataset
    from legibly.data.splits import open_dataset

__all__ = [
    "Blurs",
    "Damage",
    "Dataset",
    "DeviceDamage",
    "Split",
    "as_dataset",
    "generate_page",
    "open_dataset",
    "random_kernels",
    "varied_page",
]


def __getattr__(name: str) -> Any:
    if name not in ("as_dataset", "open_dataset"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        from legibly.data import custom, splits
    return custom.as_dataset if name == "as_dataset" else splits.open_dataset
