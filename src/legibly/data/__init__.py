"""Pages, damage and datasets. Only drawing batches needs PyTorch."""

from legibly.data.dataset import Dataset, Split

__all__ = ["Dataset", "Split"]
