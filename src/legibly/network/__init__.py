"""Networks: building them, looking inside them, running them and storing them."""

from legibly.kernels.pool import set_threads, thread_count
from legibly.network import layers
from legibly.network.architectures import ARCHITECTURES, chain, large, small, unet
from legibly.network.evaluation import Evaluation, evaluate
from legibly.network.gradients import Gradients
from legibly.network.graph import Layer, Network
from legibly.network.guided import GuidedModel
from legibly.network.model import Model, Preprocessing
from legibly.network.storage import load, save

__all__ = [
    "ARCHITECTURES",
    "Evaluation",
    "Gradients",
    "GuidedModel",
    "Layer",
    "Model",
    "Network",
    "Preprocessing",
    "chain",
    "evaluate",
    "large",
    "layers",
    "load",
    "save",
    "set_threads",
    "small",
    "thread_count",
    "unet",
]
