"""HEIC, read only. Of a burst or a live photo, the primary picture is read."""

from typing import BinaryIO

import numpy as np
import pillow_heif

from legibly.files import exif
from legibly.files.image_page import ImagePage
from legibly.files.raster import Raster
from legibly.files.signatures import C2PA_UUID, CONTENT_SIGNATURE


def read(file: BinaryIO) -> list[ImagePage]:
    data = file.read()
    image = pillow_heif.open_heif(data, convert_hdr_to_8bit=False)
    block = exif.block_in(image.info)
    nclx = image.info.get("nclx_profile")
    # libheif turns the pixels upright, so the orientation in EXIF must not be applied again.
    page = ImagePage(
        image.size,
        lambda: Raster.of(np.array(image)),
        dpi=exif.dpi(exif.parse(block)),
        icc=image.info.get("icc_profile", b""),
        cicp=nclx and (nclx["color_primaries"], nclx["transfer_characteristics"]),
        exif=block,
        xmp=image.info.get("xmp", b""),
        lossy=True,
        left_out=CONTENT_SIGNATURE if C2PA_UUID in data else "",
    )
    return [page]
