"""How near a result is to the sharp image."""

from torch import Tensor
from torch.nn.functional import interpolate

from legibly.arrays import describe_shape
from legibly.errors import InputError

HIGHEST_PSNR = 60  # past what 8 bits can show. One perfect crop would otherwise make a mean infinite


def psnr(images: Tensor, sharp: Tensor) -> Tensor:
    """−10 log₁₀ of each image's mean squared error, in dB, for N×H×W×C in 0..1."""
    if images.shape[:3] != sharp.shape[:3] or sharp.shape[3] not in (1, images.shape[3]):
        raise InputError(
            f"Results of {describe_shape(images.shape[1:])} cannot be compared "
            f"with sharp images of {describe_shape(sharp.shape[1:])}."
        )
    return (-10 * (images - sharp).square_().mean((1, 2, 3)).log10()).clamp(max=HIGHEST_PSNR)


def untouched(damaged: Tensor, sharp: Tensor) -> Tensor:
    """The input as a result. Where the task changes the size or the channels, it is made to match."""
    if damaged.shape[1:3] != sharp.shape[1:3]:
        damaged = interpolate(damaged.movedim(3, 1), sharp.shape[1:3], mode="bicubic").movedim(1, 3)
    if sharp.shape[3] == 1 and damaged.shape[3] == 3:
        return damaged.mean(dim=3, keepdim=True)
    channels = sharp.shape[3]
    return damaged[..., :channels] if damaged.shape[3] >= channels else damaged[..., :1].expand_as(sharp)
