"""The kind of model that Legibly ships: it reads guides beside the image, and writes its own doubt."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.network.graph import Network
from legibly.network.model import Model, Preprocessing

GUIDES = 2  # channels beside the image: what two Wiener filters would add to it
PREPROCESSING = Preprocessing(predicts="residual")


class GuidedModel(Model):
    """A model whose network reads a grey image and its guides, and writes a residual and its doubt.

    The doubt is the error that the network expects in each pixel. `model(x)` is the blind pass, with
    guides of zero, and gives the image alone.

    Args:
        network: From 3 channels, the image and its guides, to 2, the residual and the doubt.
        preprocessing: It must predict a residual, in a range that is 1 wide.
        load_quick: Gives the model for `quick`, if there is one.
    """

    restores = True

    def __init__(
        self,
        network: Network,
        preprocessing: Preprocessing = PREPROCESSING,
        load_quick: "Callable[[], Model] | None" = None,
    ) -> None:
        black, white = preprocessing.value_range
        if (preprocessing.predicts, white - black) != ("residual", 1):
            raise InputError(
                "A model that restores pages predicts a residual, and its value range is 1 wide."
            )
        super().__init__(network, preprocessing)
        self.channels, self._load_quick = 1, load_quick

    def __reduce__(self) -> tuple[Any, ...]:
        return (
            GuidedModel,
            (self.network, self.preprocessing, self._load_quick),
            {"precision": self.precision},
        )

    @functools.cached_property
    def quick(self) -> "GuidedModel | None":
        """A lighter model for easy work, read on first use. It is neither saved nor in `digest`."""
        model = self._load_quick and self._load_quick()
        if not isinstance(model, GuidedModel):
            return None
        return model.fast if self.precision == "fast" else model

    def guided(self, images: Array, guides: Array | None = None) -> tuple[Array, Array]:
        """Deblur with the help of guides.

        Args:
            images: N×H×W grey images in 0..1.
            guides: N×H×W×2: what two Wiener filters would add to each image. Without them it works blind.

        Returns:
            The sharp images and their doubt, each N×H×W.

        >>> import legibly
        >>> sharp, doubt = legibly.load("quick").guided(np.ones((1, 32, 48), np.float32))
        >>> doubt.shape
        (1, 32, 48)
        """
        x = np.empty((*images.shape, 1 + GUIDES), np.float32)
        x[..., 0], x[..., 1:] = self.preprocessing.encode(images), 0 if guides is None else guides
        y = self._runner(x, lambda tile: tile, lambda _, output: output)
        return images + y[..., 0], np.maximum(y[..., 1], 0)

    def _apply(self, x: Array) -> Array:
        return self.guided(x[..., 0])[0][..., None]
