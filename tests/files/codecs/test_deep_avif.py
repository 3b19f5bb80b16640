"""AVIF of more than 8 bits, whose boxes of metadata are written by us and read here by others."""

import sys

import imagecodecs
import numpy as np
import pytest
from PIL import Image

from legibly.files.codecs import avif
from legibly.files.image_page import ImagePage
from legibly.files.raster import Raster
from tests.files.samples import SRGB, difference, exiftool, look, text_page


@pytest.fixture(autouse=True)
def without_opencv(monkeypatch):
    """Its wheels for Windows cannot write AVIF."""
    monkeypatch.setitem(sys.modules, "cv2", None)


def translucent(mode):
    """libavif leaves out an alpha that is all opaque."""
    image = text_page(mode)
    if "A" in mode:
        image.putalpha(200)
    return image


def write(path, image, **carried):
    raster = Raster.of(np.asarray(image).astype(np.uint16) * 257)
    with path.open("wb") as file:
        avif.write([ImagePage(image.size, lambda: raster, codec_data=(10, None), **carried)], file)
    return path


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_ten_bits_carry_a_profile_exif_and_xmp(tmp_path, mode):
    exif, packet = Image.Exif(), b"<x:xmpmeta xmlns:x='adobe:ns:meta/'/>"
    exif[315] = "Archive"
    path = write(tmp_path / "a.avif", translucent(mode), icc=SRGB, exif=exif.tobytes()[6:], xmp=packet)
    samples = imagecodecs.avif_decode(path.read_bytes())
    assert difference(samples / 1023 * 255, np.asarray(translucent(mode))) < 2
    with Image.open(path) as image:
        assert (image.info["icc_profile"], image.info["xmp"]) == (SRGB, packet)
    assert exiftool(path)["EXIF:Artist"] == "Archive"


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_ten_bits_are_shown_the_right_way_up(tmp_path, orientation, mode):
    exif = Image.Exif()
    exif[274] = orientation
    translucent(mode).save(tmp_path / "a.png", exif=exif)
    path = write(tmp_path / "a.avif", translucent(mode), orientation=orientation)
    assert difference(look(path), look(tmp_path / "a.png")) < 2
