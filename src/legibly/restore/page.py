"""A page's way through a model."""

from dataclasses import dataclass

import numpy as np

from legibly.blocks.checks import Array, describe_shape, require_finite
from legibly.errors import InputError
from legibly.network import Model
from legibly.restore.verdict import Verdict

Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass(frozen=True)
class Settings:
    clean: bool = False  # make the paper white
    guess: bool = False  # draw the model's guess where it is unreliable


@dataclass(frozen=True)
class Restored:
    pixels: Array
    verdict: Verdict
    changed: bool
    unreliable: tuple[Box, ...] = ()


def restore(pixels: Array, model: Model, settings: Settings = Settings()) -> Restored:  # noqa: B008
    """Restore H×W grey or H×W×3 colour pixels: uint8, uint16, or floats in 0..1."""
    if pixels.size == 0 or pixels.ndim < 2 or pixels.shape[2:] not in [(), (3,)]:
        raise InputError(f"A page must be H×W or H×W×3, not {describe_shape(pixels.shape)}.")
    if pixels.dtype.kind == "f":
        require_finite(image=pixels)
    elif pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"A page must be uint8, uint16 or floating point, not {pixels.dtype}.")
    white = 1 if pixels.dtype.kind == "f" else np.iinfo(pixels.dtype).max
    x = np.atleast_3d(np.divide(pixels, white, dtype=np.float32))
    if model.channels == 1:
        y = np.moveaxis(model(np.moveaxis(x, 2, 0)[..., None])[..., 0], 0, 2)
    else:
        y = model(np.broadcast_to(x, (1, *x.shape[:2], 3)))[0]
        y = y.mean(axis=2, keepdims=True) if pixels.ndim == 2 else y
    np.clip(y, 0, 1, out=y)
    if white > 1:
        y *= white
        np.rint(y, out=y)
    return Restored(y.astype(pixels.dtype).reshape(pixels.shape), Verdict.RESTORED, changed=True)
