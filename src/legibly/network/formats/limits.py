"""What every model that is read from a file must satisfy."""

import math

from legibly.errors import InputError
from legibly.network.geometry import geometries, input_channels, total_stride
from legibly.network.guided import GUIDES, GuidedModel
from legibly.network.layers import INPUT
from legibly.network.model import Model

LARGEST_STRIDE, MOST_VALUES = 256, 4096


def require_sensible(model: Model) -> None:
    """The layers fit together, and the tensors of a page stay in proportion to it."""
    stride = total_stride(model.network)
    side = 1024 * stride
    found = geometries(model.network, (1, side, side, input_channels(model.network)))
    ends = found[INPUT].shape[3], found[model.network.output].shape
    if isinstance(model, GuidedModel) and ends != (1 + GUIDES, (1, side, side, 2)):
        raise InputError(
            f"A model that restores pages reads {1 + GUIDES} channels and writes 2 of that size."
        )
    if stride > LARGEST_STRIDE or any(math.prod(g.shape) > MOST_VALUES * side**2 for g in found.values()):
        raise InputError(
            f"Its stride is above {LARGEST_STRIDE}, or a tensor has over {MOST_VALUES} values a pixel."
        )
