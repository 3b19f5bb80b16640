"""A block's forward and backward functions as one operation of PyTorch's autograd."""

from typing import Any

import torch
from torch import Tensor

from legibly.blocks import Block


def apply_block(block: Block, options: dict[str, Any], *arguments: Tensor) -> Tensor:
    """`block.forward(*arguments, **options)`, with `block.backward` as its derivative.

    The functions get NumPy arrays on the CPU, as they do everywhere else, and tensors on a GPU.
    """
    return _BlockFunction.apply(block, options, *(_full_precision(x) for x in arguments))


class _BlockFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, block: Block, options: dict[str, Any], *arguments: Tensor) -> Tensor:
        ctx.block, ctx.options = block, options
        ctx.save_for_backward(*arguments)
        with torch.autocast(arguments[0].device.type, enabled=False):
            return _tensor(block.forward(*map(_array, arguments), **options), like=arguments[0])

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        arguments = ctx.saved_tensors
        derivatives = ctx.block.derivatives([*map(_array, arguments)], _array(dy), ctx.options)
        left_out = [None] * (len(arguments) - len(derivatives))
        return None, None, *(_tensor(derivative, like=dy) for derivative in derivatives), *left_out


def _full_precision(x: Tensor) -> Tensor:
    """Mixed precision hands on 16-bit tensors, which a block need not know."""
    return x.to(torch.promote_types(x.dtype, torch.float32))


def _array(x: Tensor) -> Any:
    return x.detach().numpy() if x.is_cpu else x.detach()


def _tensor(array: Any, like: Tensor) -> Tensor:
    if not isinstance(array, Tensor):
        array = array.copy() if hasattr(array, "copy") else array  # PyTorch has no negative strides
    return torch.as_tensor(array, dtype=like.dtype, device=like.device)
