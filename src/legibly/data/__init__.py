"""Pages, damage and datasets. Names load on first use, since only drawing batches needs PyTorch."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from legibly.data.dataset import Dataset, Split
from legibly.errors import needs_extra

if TYPE_CHECKING:
    from legibly.data.blurs import Blurs, random_kernels
    from legibly.data.custom import as_dataset
    from legibly.data.faults import Damage
    from legibly.data.pages import generate_page, varied_page
    from legibly.data.splits import open_dataset

__all__ = [
    "Blurs",
    "Damage",
    "Dataset",
    "Split",
    "as_dataset",
    "generate_page",
    "open_dataset",
    "random_kernels",
    "varied_page",
]

_HOMES = {
    "Blurs": "blurs",
    "Damage": "faults",
    "as_dataset": "custom",
    "generate_page": "pages",
    "open_dataset": "splits",
    "random_kernels": "blurs",
    "varied_page": "pages",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needs_extra("train"):
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
