"""Make blurred text readable with a convolutional network."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from legibly.jobs import deblur, deblur_file, examine
    from legibly.network import load, set_threads
    from legibly.network.formats.onnx.export import export_onnx
    from legibly.pytorch.modules import from_torch, to_torch
    from legibly.training import train

__version__ = "0.2.0"
__all__ = [
    "deblur",
    "deblur_file",
    "examine",
    "export_onnx",
    "from_torch",
    "load",
    "set_threads",
    "to_torch",
    "train",
]

# Imported on first use, so that `--help` is quick and deblurring never loads PyTorch.
_HOMES = {
    "deblur": "jobs",
    "deblur_file": "jobs",
    "examine": "jobs",
    "export_onnx": "network.formats.onnx.export",
    "from_torch": "pytorch.modules",
    "load": "network",
    "set_threads": "network",
    "to_torch": "pytorch.modules",
    "train": "training",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'legibly' has no attribute {name!r}")
    return getattr(import_module(f"legibly.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
