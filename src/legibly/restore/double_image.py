"""Finding a double image: two shifted copies of the text, as when the camera jumps during the exposure.

Each copy is sharp, so the network can take both for print. The shift shows as a peak in the cepstrum,
the inverse Fourier transform of the logarithm of the power spectrum.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from legibly.arrays import Array
from legibly.restore import cells, thresholds
from legibly.restore.deconvolution import SIZE, centres

_SHIFTS = 6, 26  # pixels. The strokes of one letter are nearer, and a kernel holds no more
_SAMPLE = 256  # pixels a side
_BANDWIDTH = 0.17  # cycles a pixel. Above this there is mostly noise


class Echo(NamedTuple):
    strength: float  # the fainter copy's over the stronger's, less what noise hides
    shift: tuple[float, float]  # down and across, or the reverse of both


def strongest_echo(image: Array, text_height: float) -> Echo:
    """The highest peak in the cepstrum of an H×W image, of those that the text itself cannot have made."""
    cepstrum = _cepstrum(image)
    reach = min(_SHIFTS[1], min(image.shape) // 3)
    down, across = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    highest_nearby = ndimage.maximum_filter(cepstrum, 3, mode="wrap")
    peaks = np.where(cepstrum == highest_nearby, cepstrum, 0)[down, across]
    # A pattern that goes on repeating has a second peak twice as far, a third to half as high.
    peaks -= 3 * highest_nearby[2 * down, 2 * across].clip(min=0)
    peaks[(np.hypot(down, across) < _SHIFTS[0]) | (abs(down) > text_height)] = 0  # or it is the next line
    place = np.unravel_index(peaks.argmax(), peaks.shape)
    is_near = np.hypot(down - down[place], across - across[place]) < 2
    weights = (cepstrum[down, across] - cepstrum[down[place], across[place]] / 2).clip(min=1e-12) * is_near
    shift = float(np.average(down, weights=weights)), float(np.average(across, weights=weights))
    return Echo(float(peaks[place]), shift)


def has_double_image(grey: Array, text: Array, text_height: float) -> bool:
    """Whether the part of an image with most text has one. `text` is a mask of its cells."""
    density = cells.around(text.astype(np.float32), _SAMPLE // cells.CELL)
    middle = np.unravel_index(density.argmax(), text.shape)
    top, left = (max(cells.CELL * int(index) - _SAMPLE // 2, 0) for index in middle)
    return strongest_echo(grey[top:, left:][:_SAMPLE, :_SAMPLE], text_height).strength > thresholds.ECHO


def doubled_kernels(kernel: Array, shift: tuple[float, float]) -> list[Array]:
    """Two copies of a 31×31 kernel, `shift` apart, in several proportions. Each is 1×31×31."""
    centre = centres(kernel[None])[0]
    first, second = (ndimage.shift(kernel, side * np.array(shift) - centre, order=1) for side in (-0.5, 0.5))
    mixtures = (share * first + (1 - share) * second for share in (0.38, 0.5, 0.62))
    return [(each / each.sum()).reshape(1, SIZE, SIZE) for each in mixtures]


def _cepstrum(image: Array) -> Array:
    window = np.sqrt(np.outer(*map(np.hanning, image.shape)), dtype=np.float32)
    power = abs(fft.rfft2((image - image.mean()) * window)) ** 2
    frequencies = np.hypot(fft.fftfreq(image.shape[0])[:, None], fft.rfftfreq(image.shape[1]))
    low_pass = np.exp(-((frequencies / _BANDWIDTH) ** 2), dtype=np.float32)
    return fft.irfft2(np.log(power + 1e-9) * low_pass, image.shape) / (np.pi * _BANDWIDTH**2)
