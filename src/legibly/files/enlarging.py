"""Support for `--scale`: a page gets more pixels, and a higher resolution, so that it keeps its size."""

from dataclasses import replace

from legibly.files import exif, xmp
from legibly.files.image_page import ImagePage
from legibly.files.raster import Pixels, Raster


def with_new_pixels(raster: Raster, visible: Pixels) -> Raster:
    """`raster.with_visible(visible)`, where `visible` may be larger. Alpha or CMYK is enlarged to match."""
    if visible.shape[:2] != raster.colour.shape[:2] and (raster.alpha is not None or raster.cmyk):
        import cv2  # slow to import

        samples = cv2.resize(raster.samples(), visible.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        raster = Raster.of(samples.clip(0, raster.white), raster.cmyk)
    return raster.with_visible(visible)


def enlarged_page(page: ImagePage, scale: int) -> ImagePage:
    """The page's metadata, for pixels that are `scale` times as many each way."""
    if scale == 1:
        return page
    return replace(
        page,
        scale=scale,
        dpi=page.dpi and (page.dpi[0] * scale, page.dpi[1] * scale),
        exif=exif.enlarged(page.exif, scale),
        xmp=xmp.enlarged(page.xmp, scale),
    )
