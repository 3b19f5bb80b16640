"""The building blocks of a network, each a forward and a backward function on NumPy arrays."""

from legibly.blocks.addition import ADD, add, add_backward
from legibly.blocks.block import Block, Geometry
from legibly.blocks.checker import GradientCheck, check_block, check_gradient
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
from legibly.blocks.losses import L1_LOSS, L2_LOSS, l1_loss, l1_loss_backward, l2_loss, l2_loss_backward
from legibly.blocks.pooling import MAX_POOL, max_pool, max_pool_backward
from legibly.blocks.rectifier import RELU, relu, relu_backward

BUILT_IN = {
    block.name: block
    for block in (CONV, RELU, MAX_POOL, DEPTH_TO_SPACE, SPACE_TO_DEPTH, ADD, CONCATENATE, L2_LOSS, L1_LOSS)
}

__all__ = [
    "ADD",
    "BUILT_IN",
    "CONCATENATE",
    "CONV",
    "DEPTH_TO_SPACE",
    "L1_LOSS",
    "L2_LOSS",
    "MAX_POOL",
    "RELU",
    "SPACE_TO_DEPTH",
    "Block",
    "Geometry",
    "GradientCheck",
    "add",
    "add_backward",
    "check_block",
    "check_gradient",
    "concatenate",
    "concatenate_backward",
    "conv",
    "conv_backward",
    "depth_to_space",
    "depth_to_space_backward",
    "l1_loss",
    "l1_loss_backward",
    "l2_loss",
    "l2_loss_backward",
    "max_pool",
    "max_pool_backward",
    "relu",
    "relu_backward",
    "space_to_depth",
    "space_to_depth_backward",
]
