"""Training networks, and measuring the results."""

from legibly.errors import needs_extra

with needs_extra("train"):
    from legibly.training.history import Epoch
    from legibly.training.settings import Settings
    from legibly.training.start import train
    from legibly.training.step import Step, single_threaded_torch

__all__ = ["Epoch", "Settings", "Step", "single_threaded_torch", "train"]
