"""Networks: building them, looking inside them, running them and storing them."""

from legibly.kernels.pool import set_threads, thread_count
from legibly.network import layers
from legibly.network.architectures import ARCHITECTURES, chain, large, small, unet
from legibly.network.engine.batch_gradients import Gradients
from legibly.network.engine.layer_by_layer import Evaluation, evaluate
from legibly.network.formats.loading import load
from legibly.network.formats.model_file import save
from legibly.network.graph import Network
from legibly.network.guided import GuidedModel
from legibly.network.layers import Layer
from legibly.network.model import Model, Preprocessing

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
