"""The numbers by which the lessons compare networks."""

import numpy as np

from legibly.arrays import Array
from legibly.blocks import Geometry
from legibly.blocks.checks import require_shape
from legibly.network import Network, geometry


def trial(network: Network) -> dict[str, Geometry]:
    """The geometry of every tensor, for one image of a size that the network takes."""
    return geometry.geometries(network, geometry.trial_shape(network))


def multiply_adds(network: Network) -> int:
    """What the convolutions cost for each pixel of the input."""
    return round(geometry.multiply_adds(network, trial(network)))


def receptive_field(network: Network) -> tuple[int, int]:
    """The height and width of the input that one pixel of the output can depend on."""
    body = network.without_loss()
    height, width = (geometry.receptive_fields(body, trial(body), axis)[body.output].size for axis in (0, 1))
    return height, width


def psnr(images: Array, sharp: Array) -> float:
    """The mean over N×H×W×C images of −10 log₁₀ of each one's mean squared error, after clipping to 0..1."""
    require_shape("The result", images, sharp.shape)
    errors = np.square(images.clip(0, 1) - sharp, dtype=float).mean(axis=(1, 2, 3))
    return float(np.mean(-10 * np.log10(errors.clip(min=1e-6))))  # as in training, at most 60 dB
