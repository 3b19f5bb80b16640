"""Five well-known image-to-image networks in PyTorch, written as their users write them.

The defaults are the published sizes, with random weights. `ZOO[name]()` makes one, ready for inference.
"""

import warnings
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional


def conv3(before: int, after: int, bias: bool = True) -> nn.Conv2d:
    return nn.Conv2d(before, after, 3, padding=1, bias=bias)


class DnCNN(nn.Module):
    """A denoiser that predicts the noise (Zhang et al. 2017)."""

    def __init__(self, channels: int = 1, width: int = 64, depth: int = 17) -> None:
        super().__init__()
        self.channels = channels
        body = [conv3(channels, width), nn.ReLU(inplace=True)]
        for _ in range(depth - 2):
            body += [conv3(width, width, bias=False), nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        self.body = nn.Sequential(*body, conv3(width, channels, bias=False))

    def forward(self, x: Tensor) -> Tensor:
        return x - self.body(x)


class ESPCN(nn.Module):
    """Super-resolution by sub-pixel convolution (Shi et al. 2016)."""

    def __init__(self, channels: int = 1, width: int = 64, scale: int = 3) -> None:
        super().__init__()
        self.channels = channels
        self.first = nn.Conv2d(channels, width, 5, padding="same")
        self.second = conv3(width, width // 2)
        self.last = conv3(width // 2, channels * scale**2)
        self.shuffle = nn.PixelShuffle(scale)

    def forward(self, x: Tensor) -> Tensor:
        x = torch.tanh(self.second(torch.tanh(self.first(x))))
        return torch.sigmoid(self.shuffle(self.last(x)))


class SRVGG(nn.Module):
    """Real-ESRGAN's compact upscaler (Wang et al. 2021)."""

    def __init__(self, channels: int = 3, width: int = 64, depth: int = 16, scale: int = 4) -> None:
        super().__init__()
        self.channels, self.scale = channels, scale
        body = [conv3(channels, width), nn.PReLU(width)]
        for _ in range(depth):
            body += [conv3(width, width), nn.PReLU(width)]
        self.body = nn.Sequential(*body, conv3(width, channels * scale**2), nn.PixelShuffle(scale))

    def forward(self, x: Tensor) -> Tensor:
        y = self.body(x)
        y += functional.interpolate(x, scale_factor=self.scale, mode="nearest")
        return y


class MeanShift(nn.Conv2d):
    """Adds or takes away the mean colour of the training set, as a fixed 1×1 convolution."""

    def __init__(self, sign: int) -> None:
        super().__init__(3, 3, 1)
        self.weight.data = torch.eye(3).view(3, 3, 1, 1)
        self.bias.data = sign * torch.tensor([0.4488, 0.4371, 0.4040])
        self.requires_grad_(False)


class ResidualBlock(nn.Module):
    def __init__(self, width: int, res_scale: float) -> None:
        super().__init__()
        self.body = nn.Sequential(conv3(width, width), nn.ReLU(inplace=True), conv3(width, width))
        self.res_scale = res_scale

    def forward(self, x: Tensor) -> Tensor:
        return self.body(x).mul(self.res_scale) + x


class EDSR(nn.Module):
    """The baseline of Lim et al. 2017. Their large one has width=256, depth=32 and res_scale=0.1."""

    channels = 3

    def __init__(self, width: int = 64, depth: int = 16, scale: int = 2, res_scale: float = 1) -> None:
        super().__init__()
        self.sub_mean, self.head, self.add_mean = MeanShift(-1), conv3(3, width), MeanShift(1)
        blocks = [ResidualBlock(width, res_scale) for _ in range(depth)]
        self.body = nn.Sequential(*blocks, conv3(width, width))
        tail = []
        for factor in [2, 2] if scale == 4 else [scale]:
            tail += [conv3(width, width * factor**2), nn.PixelShuffle(factor)]
        self.tail = nn.Sequential(*tail, conv3(width, 3))

    def forward(self, x: Tensor) -> Tensor:
        x = self.head(self.sub_mean(x))
        return self.add_mean(self.tail(self.body(x) + x))


def double_conv(before: int, after: int, between: int | None = None) -> nn.Sequential:
    between = between or after
    return nn.Sequential(
        conv3(before, between, bias=False),
        nn.BatchNorm2d(between),
        nn.ReLU(inplace=True),
        conv3(between, after, bias=False),
        nn.BatchNorm2d(after),
        nn.ReLU(inplace=True),
    )


class UNet(nn.Module):
    """Ronneberger et al. 2015, with padding and batch normalisation as is now usual.

    With `bilinear`, interpolation replaces the transposed convolutions, and the widths are halved to match.
    """

    def __init__(
        self, channels: int = 3, outputs: int = 3, width: int = 64, depth: int = 4, bilinear: bool = False
    ) -> None:
        super().__init__()
        self.channels = channels
        self.first, self.last = double_conv(channels, width), nn.Conv2d(width, outputs, 1)
        self.down, self.enlarge, self.up = nn.ModuleList(), nn.ModuleList(), nn.ModuleList()
        for level in range(depth):
            fine, coarse = width * 2**level, width * 2 ** (level + 1)
            made = fine if bilinear and level == depth - 1 else coarse
            self.down.append(nn.Sequential(nn.MaxPool2d(2), double_conv(fine, made)))
            if bilinear:
                self.enlarge.append(nn.Upsample(scale_factor=2, mode="bilinear", align_corners=True))
                self.up.append(double_conv(coarse, max(fine // 2, width), fine))
            else:
                self.enlarge.append(nn.ConvTranspose2d(coarse, fine, 2, stride=2))
                self.up.append(double_conv(coarse, fine))

    def forward(self, x: Tensor) -> Tensor:
        x, skips = self.first(x), []
        for down in self.down:
            skips.append(x)
            x = down(x)
        for enlarge, up, skip in reversed(list(zip(self.enlarge, self.up, skips, strict=True))):
            x = enlarge(x)
            rows, columns = skip.size(2) - x.size(2), skip.size(3) - x.size(3)
            x = functional.pad(x, [columns // 2, columns - columns // 2, rows // 2, rows - rows // 2])
            x = up(torch.cat([skip, x], dim=1))
        return self.last(x)


def as_if_trained(module: nn.Module, seed: int = 0) -> nn.Module:
    """Put `module` in eval mode, with seeded weights under which every layer shapes the output.

    PyTorch's own initialisation makes a deep network's signal die away, and batch normalisation do nothing.
    """
    generator = torch.Generator().manual_seed(seed)
    for part in module.modules():
        if isinstance(part, nn.Conv2d | nn.ConvTranspose2d) and part.weight.requires_grad:
            nn.init.kaiming_normal_(part.weight, a=0.5, generator=generator)
            if part.bias is not None:
                nn.init.normal_(part.bias, std=0.05, generator=generator)
        elif isinstance(part, nn.BatchNorm2d):
            for positive in part.weight, part.running_var:
                nn.init.uniform_(positive, 0.7, 1.3, generator=generator)
            for centred in part.bias, part.running_mean:
                nn.init.normal_(centred, std=0.1, generator=generator)
        elif isinstance(part, nn.PReLU):
            nn.init.uniform_(part.weight, -0.2, 0.5, generator=generator)  # trained slopes are often negative
    for part in module.modules():
        if isinstance(part, ResidualBlock):  # or the signal would grow with every block
            part.body[-1].weight.data *= 0.2
    return module.eval()


def exported(module: nn.Module, path: Path, dynamic: bool = False, size=(16, 32), **options) -> Path:
    """Write `module` as an ONNX file, for images of `size` or, if `dynamic`, of any size."""
    axes = {"x": {0: "batch", 2: "height", 3: "width"}} if dynamic else None
    with warnings.catch_warnings(action="ignore"):
        x = torch.zeros(1, module.channels, *size)
        torch.onnx.export(
            module, (x,), path, input_names=["x"], dynamic_axes=axes, **{"dynamo": False, **options}
        )
    return path


ZOO: dict[str, Callable[..., nn.Module]] = {
    "DnCNN": lambda **sizes: as_if_trained(DnCNN(**sizes)),
    "ESPCN": lambda **sizes: as_if_trained(ESPCN(**sizes)),
    "SRVGG": lambda **sizes: as_if_trained(SRVGG(**sizes)),
    "EDSR": lambda **sizes: as_if_trained(EDSR(**sizes)),
    "U-Net": lambda **sizes: as_if_trained(UNet(**sizes)),
    "U-Net, bilinear": lambda **sizes: as_if_trained(UNet(bilinear=True, **sizes)),
}
