"""Applying an ordinary image-to-image model to a page, with no search for text or blur."""

import numpy as np

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.network import Model
from legibly.restore.pixels import as_floats, from_floats
from legibly.restore.progress import Progress
from legibly.restore.result import Result, Settings
from legibly.restore.verdict import Verdict


class PlainRestorer:
    """Gives every page the verdict `restored`."""

    def __init__(self, model: Model) -> None:
        self.model = model

    @property
    def digest(self) -> str:
        return self.model.digest

    def text_map(self, image: Array, progress: Progress, pixel_aspect: float) -> None:
        return None

    def restore(self, image: Array, settings: Settings, progress: Progress, pixel_aspect: float) -> Result:
        progress.check()
        return Result(_apply(self.model, image), Verdict.RESTORED, changed=True)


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
