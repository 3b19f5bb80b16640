"""The built-in networks. Each takes and gives images of `channels` channels, and keeps their size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from string import ascii_lowercase

from legibly.network import layers
from legibly.network.graph import Network
from legibly.network.layers import Layer


def small(channels: int = 1, seed: int = 0) -> Network:
    """The practical's first network: three layers that see 7×7 pixels.

    Args:
        channels: Of the images: 1 for grey, 3 for colour.
        seed: For the random initial weights.

    Returns:
        A network from N×H×W×channels to the same shape.

    >>> small()
    Network(conv1, relu1, conv2, relu2, prediction)
    """
    return chain([(3, 3, channels, 32), (3, 3, 32, 32), (3, 3, 32, channels)], seed)


def large(channels: int = 1, seed: int = 0) -> Network:
    """The practical's second network: five layers, among them a 1×7 and a 7×1, that see 15×15 pixels.

    Args:
        channels: Of the images: 1 for grey, 3 for colour.
        seed: For the random initial weights.

    Returns:
        A network from N×H×W×channels to the same shape.

    >>> large()["conv3"].weights["filters"].shape
    (1, 7, 32, 32)
    """
    shapes = [(5, 5, channels, 32), (3, 3, 32, 32), (1, 7, 32, 32), (7, 1, 32, 32), (3, 3, 32, channels)]
    *body, prediction = chain(shapes, seed)
    return Network([*body, replace(prediction, learning_rate={"biases": 0.001})])


def chain(shapes: list[tuple[int, int, int, int]], seed: int = 0) -> Network:
    """Convolutions with filters of these shapes, and a ReLU after each but the last.

    Args:
        shapes: H×W×C×K for each convolution. Each C is the K before it.
        seed: For the random initial weights.

    Returns:
        A network from N×H×W×C of the first shape to N×H×W×K of the last.

    >>> chain([(5, 5, 1, 8), (3, 3, 8, 1)])
    Network(conv1, relu1, prediction)
    """
    body = []
    for number, shape in enumerate(shapes[:-1], start=1):
        body += [layers.conv(f"conv{number}", shape, seed=seed), layers.relu(f"relu{number}")]
    return Network([*body, layers.conv("prediction", shapes[-1], seed=seed)])


# From the finest level to the coarsest: channels, and residual blocks in the encoder and in the decoder.
Levels = Sequence[tuple[int, int, int]]
_UNET_LEVELS = ((48, 1, 1), (64, 2, 2), (96, 2, 0))


def unet(
    channels: int = 1,
    seed: int = 0,
    *,
    outputs: int | None = None,
    leak: float = 0,
    levels: Levels = _UNET_LEVELS,
) -> Network:
    """An encoder and decoder of 3×3 convolutions at 1/2, 1/4 and 1/8 of the resolution.

    It starts out giving almost zero, so it is best made to predict a residual.

    Args:
        channels: Of the images: 1 for grey, 3 for colour.
        seed: For the random initial weights.
        outputs: The output's channels, if not `channels`.
        leak: Of the ReLUs.
        levels: From the finest to the coarsest, each level's channels and its number of residual blocks
            in the encoder and in the decoder.

    Returns:
        A network from N×H×W×channels to N×H×W×outputs.

    >>> unet(channels=3).output
    'prediction'
    """
    body = [layers.space_to_depth("fold")]

    def conv(name: str, before: int, after: int, stride: int = 1, gain: float = 0.7, rate: float = 0) -> None:
        # Adam and Muon move every weight equally far, so small weights need lower rates. With full
        # rates, above all for the biases, the ReLUs of the coarse levels die: they give only zeros.
        rate = rate or round(math.sqrt(gain * 64 / before), 1)
        layer = layers.conv(name, (3, 3, before, after), stride=stride, gain=gain, seed=seed)
        body.append(replace(layer, learning_rate={"filters": rate, "biases": min(rate / 5, 0.1)}))

    def residual_blocks(stem: str, width: int, count: int) -> None:
        for name in (f"{stem}{letter}" for letter in ascii_lowercase[:count]):
            skip = body[-1].name
            conv(f"{name}_conv1", width, width, gain=1)
            body.append(layers.relu(f"{name}_relu", leak=leak))
            conv(f"{name}_conv2", width, width, gain=0.2)
            body.append(layers.add(name, body[-1].name, skip))

    skips: list[Layer] = []
    width = 4 * channels
    for level, (wider, down, _) in enumerate(levels, start=1):
        if level == 1:
            conv("down1", width, wider, gain=2.8, rate=1.6)  # a high gain, as most of a page is 0 (white)
        else:
            conv(f"down{level}", width, wider, stride=2)
        residual_blocks(f"down{level}", wider, down)
        skips.append(body[-1])
        width = wider
    for level, (narrower, _, up) in reversed(list(enumerate(levels[:-1], start=1))):
        conv(f"up{level}_conv", width, 4 * narrower, gain=0.35)
        body.append(layers.depth_to_space(f"up{level}_unfold"))
        body.append(layers.add(f"up{level}", body[-1].name, skips[level - 1].name))
        residual_blocks(f"up{level}", narrower, up)
        width = narrower
    conv("last", width, 4 * (outputs or channels), gain=0.005, rate=0.05)
    return Network([*body, layers.depth_to_space("prediction")])


ARCHITECTURES: dict[str, Callable[..., Network]] = {"small": small, "large": large, "unet": unet}
