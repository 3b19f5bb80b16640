"""Applying an ordinary image-to-image model to a whole page, with no search for text or blur."""

import numpy as np

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.network import Model
from legibly.network.geometry import geometries, trial_shape
from legibly.restore.pixels import as_floats, from_floats
from legibly.restore.progress import Progress
from legibly.restore.result import LARGEST_SCALE, RestoreSettings, Result
from legibly.restore.verdict import Verdict

UNCHECKED = "not checked: this model cannot tell where it is wrong"


class PlainRestorer:
    """A `PageRestorer` that returns the model's output as `restored`, with `UNCHECKED` as the reason."""

    def __init__(self, model: Model) -> None:
        self.model = model
        shape = trial_shape(model.network)
        _, height, width, self._output_channels = geometries(model.network, shape)[model.network.output].shape
        self.scale = max(round(height / shape[1]), 1)
        if self.scale > LARGEST_SCALE or max(round(width / shape[2]), 1) != self.scale:
            raise InputError(f"A model may enlarge up to {LARGEST_SCALE} times, equally in height and width.")

    @property
    def digest(self) -> str:
        return self.model.result_digest

    def text_map(self, image: Array, progress: Progress, pixel_aspect: float) -> None:
        return None

    def has_blurred_text(self, image: Array, progress: Progress, pixel_aspect: float) -> bool:
        return False

    def restore(
        self, image: Array, settings: RestoreSettings, progress: Progress, pixel_aspect: float
    ) -> Result:
        """A grey model runs on each channel separately. The caller, `page.restore`, applies `settings`."""
        progress.check()
        planes = np.atleast_3d(image)
        groups = np.split(planes, planes.shape[2], axis=2) if self.model.channels == 1 else [planes]
        result = np.concatenate([self._apply(group) for group in groups], axis=2)
        result = result.reshape(*result.shape[:2], *image.shape[2:])
        return Result(result, Verdict.RESTORED, changed=True, reason=UNCHECKED)

    def _apply(self, pixels: Array) -> Array:
        """The result for H×W×C pixels, with the same C. A colour model takes grey as three channels."""
        height, width, channels = pixels.shape
        inputs, outputs = self.model.channels, self._output_channels
        if channels not in (1, inputs) or outputs not in (1, inputs):
            raise InputError(f"A model that turns {inputs} channels into {outputs} cannot restore this page.")
        y = self.model(np.broadcast_to(as_floats(pixels), (1, height, width, inputs)))[0]
        size = self.scale * height, self.scale * width
        if y.shape[:2] != size:
            raise InputError("This model cuts or shrinks an image, so it cannot restore a page.")
        if outputs > channels:
            y = y.mean(axis=2, keepdims=True)
        return np.broadcast_to(from_floats(y, pixels.dtype), (*size, channels))
