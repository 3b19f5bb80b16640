"""The numbers by which the lessons compare networks."""

import numpy as np

from legibly.arrays import Array
from legibly.blocks import Geometry
from legibly.blocks.checks import require_shape
from legibly.errors import InputError
from legibly.network import Network, geometry


def tensor_geometries(network: Network) -> dict[str, Geometry]:
    """Each layer's output shape and filter size, stride and padding, for one image of about 64×64."""
    return geometry.geometries(network, geometry.trial_shape(network))


def multiply_adds(network: Network) -> int:
    """A network's cost: how many products its convolutions add up, for each pixel of the input.

    Args:
        network: A network, such as `model.network`.

    Returns:
        The count. A convolution at full resolution adds its filters' height × width × input channels ×
        output channels. Other layers add nothing.

    Example:
        >>> from legibly.network import Network, layers
        >>> multiply_adds(Network([layers.conv("conv1", (3, 3, 1, 32))]))
        288
    """
    return round(geometry.multiply_adds(network, tensor_geometries(network)))


def receptive_field(network: Network) -> tuple[int, int]:
    """The size of the patch of input that one pixel of the output can depend on.

    Args:
        network: A network, with or without a loss. A block of your own counts as 1×1, unless it has a
            `geometry`.

    Returns:
        The patch's height and width, in pixels.

    Example:
        >>> from legibly.network import small
        >>> receptive_field(small())
        (7, 7)
    """
    body = network.without_loss()
    tensors = tensor_geometries(body)
    height, width = (geometry.receptive_fields(body, tensors, axis)[body.output].size for axis in (0, 1))
    return height, width


def psnr(images: Array, sharp: Array) -> float:
    """The peak signal-to-noise ratio: −10 log₁₀ of an image's mean squared error. Higher is better.

    Args:
        images: N×H×W×C results. They are clipped to 0..1 first, as saving them would.
        sharp: The right answers, of the same shape, in 0..1.

    Returns:
        The mean of the N images' ratios, in decibels. An image counts as 60 dB at most.

    Example:
        >>> white = np.ones((1, 8, 8, 1))
        >>> round(psnr(white - 0.1, white), 1)
        20.0
    """
    if np.ndim(sharp) != 4:
        raise InputError(f"The images must be N×H×W×C, but their shape is {np.shape(sharp)}.")
    require_shape("The result", images, sharp.shape)
    errors = np.square(images.clip(0, 1) - sharp, dtype=float).mean(axis=(1, 2, 3))
    return float(np.mean(-10 * np.log10(errors.clip(min=1e-6))))  # 1e-6 is 60 dB
