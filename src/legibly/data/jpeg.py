"""What JPEG compression does to a grey image, as tensor arithmetic on any device."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.fft import dct
from torch import Tensor
from torch.nn import functional

# The quantisation steps for luminance, from ITU-T T.81, annex K.
_STEPS = np.array(
    [
        [16, 11, 10, 16, 24, 40, 51, 61],
        [12, 12, 14, 19, 26, 58, 60, 55],
        [14, 13, 16, 24, 40, 57, 69, 56],
        [14, 17, 22, 29, 51, 87, 80, 62],
        [18, 22, 37, 56, 68, 109, 103, 77],
        [24, 35, 55, 64, 81, 104, 113, 92],
        [49, 64, 78, 87, 103, 121, 120, 101],
        [72, 92, 95, 98, 112, 100, 103, 99],
    ]
)
_COSINES = dct(np.eye(8), norm="ortho", axis=0)
_TRANSFORM = np.kron(_COSINES, _COSINES)


def jpeg(images: Tensor, settings: Sequence[tuple[int, int, int]]) -> Tensor:
    """Compress and decode N×H×W images in 0..1, each by its own (quality, top, left).

    Quality is libjpeg's, 1 to 100. The image starts `top` and `left` pixels, 0 to 7, into a block.
    """
    count, height, width = images.shape
    rows, columns = (height + 14) // 8 * 8, (width + 14) // 8 * 8
    padded = torch.cat(
        [
            functional.pad(image[None], (left, columns - width - left, top, rows - height - top), "replicate")
            for image, (_, top, left) in zip(images.clamp(0, 1) * 255 - 128, settings, strict=True)
        ]
    )
    blocks = padded.unfold(1, 8, 8).unfold(2, 8, 8)

    steps = images.new_tensor(np.stack([_steps(quality) for quality, _, _ in settings])).view(count, 1, 64)
    transform = images.new_tensor(_TRANSFORM)
    coefficients = blocks.reshape(count, -1, 64) @ transform.T
    decoded = coefficients.div_(steps).round_().mul_(steps) @ transform

    padded = decoded.view(blocks.shape).transpose(2, 3).reshape(padded.shape).add_(128).div_(255)
    return torch.stack(
        [
            image[top : top + height, left : left + width]
            for image, (_, top, left) in zip(padded, settings, strict=True)
        ]
    )


def _steps(quality: int) -> NDArray[np.int64]:
    percent = 5000 // quality if quality < 50 else 200 - 2 * quality
    return ((_STEPS * percent + 50) // 100).clip(1, 255)
