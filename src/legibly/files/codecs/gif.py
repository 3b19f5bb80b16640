"""GIF. A restored page gets a palette of its own."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import numpy as np
from PIL import Image
from PIL.GifImagePlugin import GifImageFile

from legibly.files.codecs.pillow import page_of, to_pillow
from legibly.files.image_page import ImagePage
from legibly.files.raster import Raster
from legibly.files.signatures import CONTENT_SIGNATURE

_CLEAR = 255  # the palette entry of transparent pixels


def read(file: BinaryIO) -> list[ImagePage]:
    signed = b"\x21\xff\x0bC2PA_GIF" in file.read()  # an application extension
    file.seek(0)
    image = GifImageFile(file)
    return [
        replace(
            page_of(image), left_out=CONTENT_SIGNATURE if signed else "", codec_data=image.info.get("comment")
        )
    ]


def write(pages: Iterable[ImagePage], file: BinaryIO) -> None:
    (page,) = pages
    raster = page.decode()
    image = to_pillow(Raster.of(raster.visible()))
    if raster.alpha is not None:
        image = image.quantize(_CLEAR)
        image.putpalette(bytes(image.getpalette() or []).ljust(768, b"\xff"))
        image.paste(_CLEAR, mask=Image.fromarray(np.asarray(raster.alpha[..., 0] < 128)))
        image.info["transparency"] = _CLEAR
    image.save(file, "GIF", comment=page.codec_data)
