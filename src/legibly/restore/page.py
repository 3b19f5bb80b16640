"""One page in, one page out."""

from dataclasses import replace

import numpy as np

from legibly.blocks.checks import Array, describe_shape, require_finite
from legibly.errors import InputError
from legibly.network import Model
from legibly.restore.pixels import as_floats, from_floats
from legibly.restore.result import Restored, Settings
from legibly.restore.verdict import Verdict


def restore(pixels: Array, model: Model, settings: Settings = Settings()) -> Restored:  # noqa: B008
    """Restore H×W grey or H×W×3 colour pixels: uint8, uint16, or floats in 0..1."""
    if pixels.size == 0 or pixels.ndim < 2 or pixels.shape[2:] not in [(), (3,)]:
        raise InputError(f"A page must be H×W or H×W×3, not {describe_shape(pixels.shape)}.")
    if pixels.dtype.kind == "f":
        require_finite(image=pixels)
        if pixels.min() < -1 or pixels.max() > 2:
            raise InputError("A floating-point page must run from 0 (black) to 1 (white).")
    elif pixels.dtype not in (np.uint8, np.uint16):
        raise InputError(f"A page must be uint8, uint16 or floating point, not {pixels.dtype}.")

    # OpenCV and SciPy are slow to import, and other models need neither.
    if model.preprocessing.restores:
        from legibly.restore.guided import restore_guided

        result = restore_guided(pixels, model, settings.guess)
    else:
        result = Restored(_apply(model, pixels), Verdict.RESTORED, changed=True)
    if settings.clean and result.verdict is not Verdict.SKIPPED:
        from legibly.restore.paper import whitened

        cleaned = whitened(result.pixels)
        result = replace(result, pixels=cleaned, changed=not np.array_equal(cleaned, pixels))
    return result


def _apply(model: Model, pixels: Array) -> Array:
    """A grey model takes the colours one by one, and a colour model takes grey as three."""
    planes = np.atleast_3d(pixels)
    groups = np.split(planes, planes.shape[2], axis=2) if model.channels == 1 else [planes]
    results = []
    for group in groups:
        y = model(np.broadcast_to(as_floats(group), (1, *group.shape[:2], model.channels)))[0]
        if y.shape != (*group.shape[:2], model.channels):
            raise InputError(
                "This model changes the size or the channels of an image, so it cannot restore a page."
            )
        results.append(
            from_floats(y if y.shape == group.shape else y.mean(axis=2, keepdims=True), pixels.dtype)
        )
    return np.concatenate(results, axis=2).reshape(pixels.shape)
