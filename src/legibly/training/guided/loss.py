"""The loss of a guided model: one term for its answer, and one that teaches it how far to doubt that."""

from array_api_compat import array_namespace

from legibly.arrays import Array
from legibly.blocks import Block

_DOUBT_WEIGHT = 1 / 6  # of the doubt's squared error, beside the answer's loss
_LABEL_CHANNELS = 2  # a step divides the loss by the label's channels, but these belong to one image


def with_doubt(loss: Block) -> Block:
    """`loss` on the output's first channel, while the second learns the size of the first one's error.

    The label's first channel is the target, and its second the share of each pixel's error that the doubt
    is to count. Only `loss` is reported, and the doubt does not pull on the answer.
    """

    def forward(y: Array, r: Array) -> Array:
        return _LABEL_CHANNELS * loss.forward(y[..., :1], r[..., :1])

    def backward(y: Array, r: Array, p: Array) -> Array:
        answer, doubt, target, share = y[..., :1], y[..., 1:], r[..., :1], r[..., 1:]
        (for_answer, *_) = loss.derivatives([answer, target], p, {})
        area = y.shape[1] * y.shape[2]
        for_doubt = (doubt - share * abs(answer - target)) * (2 * _DOUBT_WEIGHT * p / area)
        return _LABEL_CHANNELS * array_namespace(y).concat([for_answer, for_doubt], axis=3)

    return Block(loss.name, forward, backward)
