"""What the libraries lose, and hence why a codec has code of its own. If one fails, that code can go."""

import io

import imagecodecs
import numpy as np
import pikepdf
import pytest
import tifffile
from PIL import Image

from legibly.files import ifd
from legibly.files.codecs import bmp
from legibly.files.image_page import ImagePage
from legibly.files.pdf import streams
from legibly.files.raster import Raster
from tests.files.samples import SRGB, image_stream, text_page


def through_pillow(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file


def test_pillow_writes_a_bmp_without_its_profile():
    image = text_page("RGBA")
    image.putalpha(128)
    theirs = through_pillow(image, "BMP", icc_profile=SRGB)
    bmp.write([ImagePage(image.size, lambda: Raster.of(np.asarray(image)), icc=SRGB)], ours := io.BytesIO())
    assert SRGB not in theirs.getvalue()
    assert np.array_equal(Image.open(ours), image)
    assert SRGB in ours.getvalue()


def test_pillow_reads_colour_of_16_or_10_bits_as_8():
    samples = np.full((8, 8, 3), 1000, np.uint16)
    for data in imagecodecs.png_encode(samples), imagecodecs.avif_encode(samples, bitspersample=10):
        assert np.asarray(Image.open(io.BytesIO(data))).dtype == np.uint8


def test_pillow_refuses_long_metadata_in_a_jpeg():
    for name in "exif", "xmp":
        with pytest.raises(ValueError, match="too long"):
            through_pillow(text_page(), "JPEG", **{name: bytes(70_000)})


def test_pillow_retypes_a_tag_and_tifffile_drops_the_exif_directory():
    tags = ifd.Directory("<", io.BytesIO())
    tags.set(65000, ifd.LONG, 7)
    (exif := Image.Exif()).load(ifd.to_bytes(tags))
    (rewritten,) = ifd.read(io.BytesIO(exif.tobytes().removeprefix(b"Exif\0\0")))
    assert rewritten.tags[65000][0] == ifd.SHORT

    tifffile.imwrite(file := io.BytesIO(), np.zeros((8, 8), np.uint8), extratags=[(34665, "I", 1, 8, True)])
    assert not ifd.read(file)[0].nested


@pytest.mark.skipif(int(pikepdf.__version__.split(".")[0]) < 10, reason="older versions refuse the image")
def test_pikepdf_does_not_give_the_low_bits_of_colour():
    samples = np.full((64, 96, 3), 1000, ">u2")
    with pikepdf.new() as pdf:
        image = image_stream(pdf, text_page("RGB"), BitsPerComponent=16)
        image.write(samples.tobytes())
        assert np.array_equal(streams.decode(image).colour, samples)
        with pytest.warns(match="16"):
            assert np.asarray(pikepdf.PdfImage(image).as_pil_image()).dtype == np.uint8
