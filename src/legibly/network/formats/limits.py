"""What every model that is read from a file must satisfy."""

import math
import struct
import zlib
from dataclasses import dataclass

from legibly.blocks.checks import require_finite
from legibly.errors import InputError
from legibly.network.geometry import geometries, input_channels, total_stride
from legibly.network.graph import Network
from legibly.network.guided import GUIDES, GuidedModel
from legibly.network.layers import INPUT
from legibly.network.model import Model, Preprocessing

LARGEST_STRIDE, MOST_VALUES = 256, 4096
MOST_LAYERS = 1000
# The exceptions that reading a damaged file can raise.
READ_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    ArithmeticError,
    RuntimeError,
    struct.error,
    zlib.error,
)
MOST_ARRAYS = 30_000


@dataclass
class Allowance:
    """A limit on how much a file may unpack to, since a few bytes of it can ask for any amount."""

    most_numbers: int
    numbers: int = 0
    arrays: int = 0

    def spend(self, numbers: int = 0, arrays: int = 0) -> None:
        """Count these against the limit."""
        self.require(numbers, arrays)
        self.numbers += numbers
        self.arrays += arrays

    def require(self, numbers: int = 0, arrays: int = 0) -> None:
        """Refuse the file unless there is room for these, without counting them yet."""
        if self.numbers + numbers > self.most_numbers or self.arrays + arrays > MOST_ARRAYS:
            raise InputError(f"It holds over {self.most_numbers:,} numbers or {MOST_ARRAYS:,} arrays.")


def checked_model(network: Network, preprocessing: Preprocessing) -> Model:
    """A model of an imported network, unless that breaks a limit or cannot predict what it is said to."""
    model = Model(network, preprocessing)
    require_finite(**model.network.weights)
    require_within_limits(model)
    side = 1024 * total_stride(network)
    shape = 1, side, side, model.channels
    output = geometries(network, shape)[network.output].shape
    if preprocessing.predicts != "image" and (output[:3] != shape[:3] or output[3] > shape[3]):
        raise InputError("It changes the size of its input, so it can only predict the image.")
    return model


def require_within_limits(model: Model) -> None:
    """The layers fit together, and the stride and each tensor's values per pixel are within limits."""
    stride = total_stride(model.network)
    side = 1024 * stride
    geometry_of = geometries(model.network, (1, side, side, input_channels(model.network)))
    ends = geometry_of[INPUT].shape[3], geometry_of[model.network.output].shape
    if isinstance(model, GuidedModel) and ends != (1 + GUIDES, (1, side, side, 2)):
        raise InputError(
            f"A model that restores pages reads {1 + GUIDES} channels and writes 2 of that size."
        )
    if stride > LARGEST_STRIDE or any(
        math.prod(g.shape) > MOST_VALUES * side**2 for g in geometry_of.values()
    ):
        raise InputError(
            f"Its stride is above {LARGEST_STRIDE}, or a tensor has over {MOST_VALUES} values a pixel."
        )
