"""Random blur kernels: defocus, Gaussian and camera shake. Each sums to 1 about its centre of mass."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from legibly.restore.deconvolution import RADIUS

Kernel: TypeAlias = NDArray[np.float32]
Range: TypeAlias = tuple[float, float]

_Y, _X = np.mgrid[-RADIUS : RADIUS + 1, -RADIUS : RADIUS + 1].astype(np.float32)
_DISTANCE = np.hypot(_Y, _X)
_HARMONICS = np.arange(1, 13)
# A cosine basis for shake paths, sampled at 256 times: enough that the fastest path leaves no gaps.
_WAVES = np.cos(np.pi * np.outer(np.linspace(0, 1, 256), _HARMONICS))


@dataclass(frozen=True)
class Blurs:
    """How often each kind of blur is drawn, as relative weights, and how large it is, in pixels.

    Example:
        >>> mostly_defocus = Blurs(defocus=5, radius=(2, 8))
    """

    gaussian: float = 0.17
    defocus: float = 0.2
    straight_shake: float = 0.1
    curved_shake: float = 0.28
    defocused_shake: float = 0.23
    in_focus: float = 0.02
    """No blur, though noise and the rest may follow."""

    sigma: Range = (0.4, 3.2)
    truncated: float = 0.4
    """The share of Gaussians that are cut off square, at one to two sigmas."""
    radius: Range = (1.0, 6.0)
    span: Range = (3.0, 27.0)
    """The longer side of the box around a shake's path."""
    shake_radius: Range = (0.7, 3.5)
    """The defocus that comes with `defocused_shake`."""
    skew: float = 1.3
    """1 draws sizes evenly from their ranges; more favours the small ones."""


def identity() -> Kernel:
    """No blur."""
    return _normalised(_DISTANCE == 0)


def disc(radius: float) -> Kernel:
    """A round aperture out of focus."""
    return _normalised((radius + 0.5 - _DISTANCE).clip(0, 1))


def gaussian(sigma: float, reach: int = RADIUS) -> Kernel:
    """A Gaussian, cut off beyond `reach` pixels either way."""
    offsets = _X[0]
    # Further out than five sigmas the values would be denormal, which slows every later step.
    row = np.exp(-0.5 * (offsets / sigma) ** 2) * (abs(offsets) <= min(reach, 5 * sigma))
    return _normalised(np.outer(row, row))


def shake(path: NDArray[np.complex128], span: float, radius: float = 0) -> Kernel:
    """The kernel of a camera shake, under a defocus of `radius`. `path` is x + iy at evenly spaced times.

    The path is scaled to `span` pixels, or less if it would leave the kernel.
    """
    points = np.stack([path.imag, path.real])
    points -= points.mean(axis=1, keepdims=True)
    rim = int(radius + 0.5)
    points *= min(span / np.ptp(points, axis=1).max(), (RADIUS - rim) / abs(points).max())
    rows, columns = _linear_weights(points)
    trace = rows.T @ columns
    if rim:
        near = slice(RADIUS - rim, RADIUS + rim + 1)
        trace = ndimage.convolve(trace, disc(radius)[near, near], mode="constant")
    return _normalised(trace)


def doubled(offset: complex, share: float, sigma: float) -> Kernel:
    """Two soft copies, `offset` (x + iy) apart or as far as fits. The fainter has `share` of the light."""
    offset *= min(1, (RADIUS - 2 * sigma) / ((1 - share) * max(abs(offset.real), abs(offset.imag))))
    points = np.outer([offset.imag, offset.real], [1 - share, -share])
    rows, columns = _linear_weights(points)
    spots = (rows.T * [share, 1 - share]) @ columns
    return _normalised(ndimage.gaussian_filter(spots, sigma, mode="constant"))


def scaled(kernel: Kernel, down: float, across: float) -> Kernel:
    """`kernel`, stretched about its middle by these factors."""
    rows, columns = _linear_weights(np.outer([down, across], _X[0]).clip(-RADIUS, RADIUS))
    return _normalised(rows.T @ kernel @ columns)


def spread(kernel: NDArray[np.floating]) -> float:
    """A kernel's standard deviation along one axis, averaged over both: half the radius of a disc."""
    places = np.indices(kernel.shape).reshape(2, -1)
    return float(np.sqrt(np.cov(places, aweights=kernel.ravel(), ddof=0).trace() / 2))


def random_kernel(rng: Generator, blurs: Blurs) -> Kernel:
    """One kernel of a kind and size drawn as `blurs` says."""

    def size(limits: Range) -> float:
        return limits[0] + (limits[1] - limits[0]) * rng.random() ** blurs.skew

    shakes = blurs.straight_shake, blurs.curved_shake, blurs.defocused_shake
    weights = np.cumsum([blurs.gaussian, blurs.defocus, *shakes, blurs.in_focus])
    match int(weights.searchsorted(rng.random() * weights[-1], side="right")):
        case 0:
            sigma = size(blurs.sigma)
            cut_off = rng.random() < blurs.truncated
            return gaussian(sigma, max(1, round(sigma * (1 + rng.random() ** 2))) if cut_off else RADIUS)
        case 1:
            return disc(size(blurs.radius))
        case 2:
            return shake(_straight_path(rng), size(blurs.span))
        case 3:
            return shake(_curved_path(rng), size(blurs.span))
        case 4:
            path = _straight_path(rng) if rng.random() < 0.2 else _curved_path(rng)
            return shake(path, size(blurs.span), size(blurs.shake_radius))
        case _:
            return identity()


def random_kernels(count: int, rng: Generator, blurs: Blurs = Blurs()) -> NDArray[np.float32]:
    """Random blur kernels (PSFs). Each is the image of a point of light, so apply it by true convolution.

    Args:
        count: How many.
        rng: NumPy's random generator.
        blurs: How often each kind is drawn, and its sizes.

    Returns:
        count×31×31. Each kernel sums to 1, and has its centre of mass in the middle.

    Example:
        >>> random_kernels(8, np.random.default_rng(0)).shape
        (8, 31, 31)
    """
    return np.stack([random_kernel(rng, blurs) for _ in range(count)])


def _linear_weights(offsets: NDArray[np.float64]) -> NDArray[np.float32]:
    """Each offset as weights on its two nearest pixels, which keeps the centre of mass exact."""
    return (1 - abs(offsets.astype(np.float32)[..., None] - _X[0])).clip(min=0)


def _smooth_signals(rng: Generator) -> NDArray[np.float64]:
    """Two smooth random signals over the exposure, from a slow sway to a tremor."""
    amplitudes = _HARMONICS ** -rng.uniform(0.5, 1.6)
    return (rng.standard_normal((2, len(_HARMONICS))) * amplitudes) @ _WAVES.T


def _speed(rng: Generator, unevenness: float) -> NDArray[np.float64]:
    return np.exp((unevenness * _smooth_signals(rng)[0]).clip(-2, 1))


def _straight_path(rng: Generator) -> NDArray[np.complex128]:
    return _speed(rng, max(0, rng.uniform(-0.8, 0.8))).cumsum() * np.exp(2j * np.pi * rng.random())


def _curved_path(rng: Generator) -> NDArray[np.complex128]:
    across, down = _smooth_signals(rng)
    drift = rng.uniform(0, 1.2) * np.exp(2j * np.pi * rng.random())
    return ((across + 1j * down + drift) * _speed(rng, rng.uniform(0, 0.5))).cumsum()


def _normalised(kernel: NDArray[np.floating] | NDArray[np.bool]) -> Kernel:
    return np.divide(kernel, kernel.sum(), dtype=np.float32)
