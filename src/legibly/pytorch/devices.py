"""GPUs: finding one, and running a network on it in mixed precision with the channels last."""

import os

import torch
from torch import Tensor

from legibly.errors import InputError
from legibly.pytorch.functional import TorchNetwork


def find_device(name: str) -> torch.device:
    """The device called `cpu`, `cuda`, `cuda:N` or `mps`. Under torchrun, `cuda` is this process's card."""
    kind, colon, number = name.partition(":")
    if kind not in ("cpu", "cuda", "mps") or (colon and not (kind != "cpu" and number.isdecimal())):
        raise InputError(f"The device must be cpu, cuda, cuda:N or mps, not {name!r}.")
    if kind == "cpu":
        return torch.device(kind)
    index = int(number or os.environ.get("LOCAL_RANK", "0"))
    count = torch.get_device_module(kind).device_count()
    if index >= count:
        raise InputError(
            f"There is no device {kind}:{index}: PyTorch {torch.__version__} finds "
            f"{count or 'no'} {kind} device{'s' * (count > 1)} on this machine."
        )
    return torch.device(kind, index)


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 has float32's range, so gradients need no scaling. Cards without it stay in float32."""
    lacking = device.type == "cuda" and not torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(device.type, torch.bfloat16, enabled=not lacking)


def run_in_mixed_precision(torch_network: TorchNetwork, weights: dict[str, Tensor], x: Tensor) -> Tensor:
    """The float32 output for `x`, both N×H×W×C, with `weights` laid out as the network has them."""
    own = {name: torch_network.in_own_layout(name, tensor) for name, tensor in weights.items()}
    with mixed_precision(x.device):
        # The permuted view is what PyTorch calls channels last, and convolutions keep to it.
        return torch_network(x.contiguous().permute(0, 3, 1, 2), own).permute(0, 2, 3, 1).float()
