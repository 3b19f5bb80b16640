"""ICC profiles for the colour spaces that HEIC, AVIF and PNG name by code.

The codes are the "coding-independent code points" (CICP) of ITU-T H.273.
"""

import imagecodecs
import numpy as np
from numpy.typing import NDArray

_D65 = 0.3127, 0.3290
_SRGB_PRIMARIES = 1
# The chromaticities of red, green, blue and white.
_PRIMARIES = {
    _SRGB_PRIMARIES: ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06), _D65),
    4: ((0.67, 0.33), (0.21, 0.71), (0.14, 0.08), (0.310, 0.316)),  # NTSC of 1953
    5: ((0.64, 0.33), (0.29, 0.60), (0.15, 0.06), _D65),  # PAL
    6: ((0.63, 0.34), (0.31, 0.595), (0.155, 0.07), _D65),  # NTSC
    7: ((0.63, 0.34), (0.31, 0.595), (0.155, 0.07), _D65),  # SMPTE 240M
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046), _D65),  # BT.2020
    11: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), (0.314, 0.351)),  # DCI-P3
    12: ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06), _D65),  # Display P3
}
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}  # of the transfer curves that are plain powers
_PQ, _HLG = 16, 18  # the two transfer curves of HDR
_PQ_WHITE, _HLG_WHITE = 0.58, 0.75  # the signal of white paper, by ITU-R BT.2408
_DATE = slice(24, 36)  # where a profile says when it was made
_FIXED_DATE = np.array([2000, 1, 1, 0, 0, 0], ">u2").tobytes()


def icc_profile(primaries: int, transfer: int, grey: bool) -> bytes:
    """The profile for these codes. It is empty for sRGB, which unknown codes are taken to mean too."""
    primaries = primaries if primaries in _PRIMARIES and not grey else _SRGB_PRIMARIES
    if primaries == _SRGB_PRIMARIES and transfer not in (*_GAMMAS, _PQ, _HLG):
        return b""
    *colours, white = ((x, y, 1.0) for x, y in _PRIMARIES[primaries])
    light = _linear(np.linspace(0, 1, 1024), transfer).clip(0, 1)
    profile = bytearray(
        imagecodecs.cms_profile(
            "gray" if grey else "rgb",
            whitepoint=white,
            primaries=[value for colour in colours for value in colour],
            transferfunction=(light * 65535).round().astype(np.uint16),
        )
    )
    profile[_DATE] = _FIXED_DATE  # the same input must give the same bytes
    return bytes(profile)


def _linear(signal: NDArray[np.float64], transfer: int) -> NDArray[np.float64]:
    """The light that a signal stands for, with white paper at 1. Video's curves are shown as sRGB's."""
    if transfer in _GAMMAS:
        return signal ** _GAMMAS[transfer]
    if transfer == _PQ:
        return _pq(signal) / _pq(np.array(_PQ_WHITE))
    if transfer == _HLG:
        return _hlg(signal) / _hlg(np.array(_HLG_WHITE))
    return np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)


def _pq(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """The inverse of the perceptual quantiser of SMPTE ST 2084."""
    root = signal ** (32 / 2523)
    return (np.maximum(root - 107 / 128, 0) / (2413 / 128 - 2392 / 128 * root)) ** (8192 / 1305)


def _hlg(signal: NDArray[np.float64]) -> NDArray[np.float64]:
    """The inverse of the hybrid log-gamma of ITU-R BT.2100."""
    logarithmic = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return np.where(signal <= 0.5, signal**2 / 3, logarithmic)
