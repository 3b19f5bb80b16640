"""The building blocks of a network, each a forward and a backward function on NumPy arrays."""

from legibly.blocks.addition import ADD, add, add_backward
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checker import GradientCheck, check_block, check_gradient
from legibly.blocks.clipping import CLIP, clip, clip_backward
from legibly.blocks.concatenation import CONCATENATE, concatenate, concatenate_backward
from legibly.blocks.convolution import CONV, conv, conv_backward
from legibly.blocks.depth import (
    DEPTH_TO_SPACE,
    SPACE_TO_DEPTH,
    depth_to_space,
    depth_to_space_backward,
    space_to_depth,
    space_to_depth_backward,
)
from legibly.blocks.losses import (
    CROSS_ENTROPY_LOSS,
    L1_LOSS,
    L2_LOSS,
    RMS_LOSS,
    cross_entropy_loss,
    cross_entropy_loss_backward,
    l1_loss,
    l1_loss_backward,
    l2_loss,
    l2_loss_backward,
    rms_loss,
    rms_loss_backward,
)
from legibly.blocks.multiplication import MULTIPLY, multiply, multiply_backward
from legibly.blocks.padding import PAD_BORDER, pad_border, pad_border_backward
from legibly.blocks.parametric_rectifier import PRELU, prelu, prelu_backward
from legibly.blocks.pooling import (
    AVERAGE_POOL,
    MAX_POOL,
    average_pool,
    average_pool_backward,
    max_pool,
    max_pool_backward,
)
from legibly.blocks.rectifier import RELU, relu, relu_backward
from legibly.blocks.scaling import SCALE_SHIFT, scale_shift, scale_shift_backward
from legibly.blocks.sigmoid import SIGMOID, TANH, sigmoid, sigmoid_backward, tanh, tanh_backward
from legibly.blocks.transposed_convolution import CONV_TRANSPOSE, conv_transpose, conv_transpose_backward
from legibly.blocks.upsampling import UPSAMPLE, upsample, upsample_backward

BUILT_IN = {block.name: block for block in list(globals().values()) if isinstance(block, Block)}

__all__ = [
    "ADD",
    "AVERAGE_POOL",
    "BUILT_IN",
    "CLIP",
    "CONCATENATE",
    "CONV",
    "CONV_TRANSPOSE",
    "CROSS_ENTROPY_LOSS",
    "DEPTH_TO_SPACE",
    "L1_LOSS",
    "L2_LOSS",
    "MAX_POOL",
    "MULTIPLY",
    "PAD_BORDER",
    "PRELU",
    "RELU",
    "RMS_LOSS",
    "SCALE_SHIFT",
    "SIGMOID",
    "SPACE_TO_DEPTH",
    "TANH",
    "UPSAMPLE",
    "Block",
    "Geometry",
    "GradientCheck",
    "add",
    "add_backward",
    "average_pool",
    "average_pool_backward",
    "check_block",
    "check_gradient",
    "clip",
    "clip_backward",
    "concatenate",
    "concatenate_backward",
    "conv",
    "conv_backward",
    "conv_transpose",
    "conv_transpose_backward",
    "cross_entropy_loss",
    "cross_entropy_loss_backward",
    "depth_to_space",
    "depth_to_space_backward",
    "l1_loss",
    "l1_loss_backward",
    "l2_loss",
    "l2_loss_backward",
    "max_pool",
    "max_pool_backward",
    "multiply",
    "multiply_backward",
    "pad_border",
    "pad_border_backward",
    "prelu",
    "prelu_backward",
    "relu",
    "relu_backward",
    "rms_loss",
    "rms_loss_backward",
    "scale_shift",
    "scale_shift_backward",
    "sigmoid",
    "sigmoid_backward",
    "space_to_depth",
    "space_to_depth_backward",
    "tanh",
    "tanh_backward",
    "upsample",
    "upsample_backward",
]
