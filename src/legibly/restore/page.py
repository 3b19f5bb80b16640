"""One page in, one page out, with any kind of model."""

from dataclasses import replace
from typing import Protocol

import numpy as np

from legibly.arrays import Array
from legibly.errors import InputError
from legibly.network import GuidedModel, Model
from legibly.restore.boxes import Box, as_area, intersection, whole
from legibly.restore.pixels import require_page
from legibly.restore.plain import PlainRestorer
from legibly.restore.progress import Progress
from legibly.restore.result import RestoreSettings, Result, TileKernel
from legibly.restore.verdict import Verdict

SMALLEST_SIDE = 16  # pixels: less holds no letter


class PageRestorer(Protocol):
    """What `restorer_for` gives."""

    scale: int  # how many times the model itself enlarges a page

    @property
    def digest(self) -> str:
        """The SHA-256 of every network that shapes a result, in hexadecimal."""

    def text_map(self, image: Array, progress: Progress, pixel_aspect: float) -> Array | None:
        """`Result.text_map`, without restoring anything."""

    def has_blurred_text(self, image: Array, progress: Progress, pixel_aspect: float) -> bool:
        """Whether it sees at least a short word that is hard to read."""

    def restore(
        self, image: Array, settings: RestoreSettings, progress: Progress, pixel_aspect: float
    ) -> Result: ...


def restorer_for(model: Model) -> PageRestorer:
    """A `Restorer` for the shipped model and those tuned from it to deblur. Any other is simply applied."""
    if not isinstance(model, GuidedModel):
        return PlainRestorer(model)
    from legibly.restore.restorer import Restorer  # OpenCV and SciPy are slow to import

    return Restorer(model)


def with_own_scale(settings: RestoreSettings, restorer: PageRestorer) -> RestoreSettings:
    """`settings` with the scale of the model, if that is one that enlarges."""
    if restorer.scale == 1:
        return settings
    if settings.scale not in (1, restorer.scale):
        raise InputError(f"This model enlarges {restorer.scale} times, so leave out the scale.")
    return replace(settings, scale=restorer.scale)


def restore(
    image: Array,
    restorer: PageRestorer,
    settings: RestoreSettings = RestoreSettings(),  # noqa: B008
    progress: Progress = Progress(),  # noqa: B008
    pixel_aspect: float = 1,
) -> Result:
    """Restore a page.

    Args:
        image: H×W grey or H×W×3 colour: uint8, uint16, or floats in 0..1. It is not changed.
        restorer: From `restorer_for`.
        settings: Its regions are in pixels, and may reach beyond the image. With a scale, the image
            is enlarged first, while the result's boxes and maps stay in the pixels of `image`.
        progress: Is told how far the work has come, and can cancel it.
        pixel_aspect: A pixel's width over its height.
    """
    require_page(image)
    scale = restorer.scale
    if with_own_scale(settings, restorer).scale > scale:
        return _restore_enlarged(image, restorer, settings, progress, pixel_aspect)
    regions = tuple(filter(None, (intersection(region, whole(image.shape)) for region in settings.regions)))
    if settings.regions and not regions:
        progress.report(1)
        return Result(
            _bicubic(image, scale), Verdict.SKIPPED, changed=scale > 1, reason="no region lies on it"
        )
    result = restorer.restore(image, replace(settings, regions=regions), progress, pixel_aspect)
    if settings.clean and min(image.shape[:2]) >= SMALLEST_SIDE:
        from legibly.restore.lighting import whitened

        cleaned = whitened(result.image)
        result = replace(result, image=cleaned, changed=not np.array_equal(cleaned, image))
    if regions and result.changed:
        confined = np.array(_bicubic(image, scale))
        for area in map(as_area, _scaled(regions, scale)):
            confined[area] = result.image[area]
        result = replace(result, image=confined)
    progress.report(1)
    return result


def _bicubic(image: Array, scale: int) -> Array:
    if scale == 1:
        return image
    import cv2  # slow to import

    large = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    # Interpolation overshoots, which would pass for a deeper white in 10 or 12 bits.
    return large.clip(image.min(), image.max(), out=large)


def _scaled(boxes: tuple[Box, ...], n: int) -> tuple[Box, ...]:
    return tuple((n * left, n * top, n * right, n * bottom) for left, top, right, bottom in boxes)


def _restore_enlarged(
    image: Array, restorer: PageRestorer, settings: RestoreSettings, progress: Progress, pixel_aspect: float
) -> Result:
    from legibly.restore import cells  # slow to import

    n = int(settings.scale)
    large, regions = _bicubic(image, n), _scaled(settings.regions, n)
    result = restore(large, restorer, replace(settings, regions=regions, scale=1), progress, pixel_aspect)

    def shrunk(box: Box) -> Box:
        return box[0] // n, box[1] // n, -(-box[2] // n), -(-box[3] // n)

    text_map, doubt_map = (
        None if each is None else cells.resized(each, cells.grid_shape(image.shape))
        for each in (result.text_map, result.doubt_map)
    )
    return replace(
        result,
        changed=True,
        unreliable=tuple(map(shrunk, result.unreliable)),
        text_map=text_map,
        doubt_map=doubt_map,
        kernels=tuple(TileKernel(shrunk(each.box), each.kernel, each.scale / n) for each in result.kernels),
    )
