"""Every format gives its pixels and takes new ones, at the depth and with the channels it had."""

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

from legibly.files.image_page import ANIMATED, ONE_BIT
from legibly.files.images import read_pixels
from tests.files.samples import difference, look, marked, rewrite, text_page

MODES = {
    ".png": "L LA RGB RGBA P",
    ".jpg": "L RGB CMYK",
    ".tif": "L LA RGB RGBA CMYK P",
    ".webp": "RGB RGBA",
    ".bmp": "L RGB P",
    ".gif": "L P",
    ".jp2": "L LA RGB RGBA CMYK",
    ".avif": "L RGB RGBA",
}
DEEP = {
    ".png": (imagecodecs.png_encode, imagecodecs.png_decode),
    ".tif": (imagecodecs.tiff_encode, imagecodecs.tiff_decode),
    ".jp2": (imagecodecs.jpeg2k_encode, imagecodecs.jpeg2k_decode),
}


@pytest.mark.parametrize(
    ("suffix", "mode"), [(s, mode) for s, modes in MODES.items() for mode in modes.split()]
)
def test_new_pixels_come_back_in_the_same_form(tmp_path, suffix, mode):
    source, output = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    image = text_page(mode)
    if "A" in mode:
        image.putalpha(Image.linear_gradient("L").resize(image.size).point(lambda v: 255 * (v < 230)))
    image.save(source)
    rewrite(source, output)
    with Image.open(source) as before, Image.open(output) as after:
        assert after.format == before.format
        assert after.mode == before.mode or mode == "P"
        if "A" in mode:
            assert difference(np.asarray(after.getchannel("A")), np.asarray(before.getchannel("A"))) < 0.5
    assert difference(look(output), marked(look(source))) <= (
        2 if suffix in (".jpg", ".webp", ".avif") else 0
    )


@pytest.mark.parametrize("suffix", MODES)
def test_a_single_pixel_is_a_page(tmp_path, suffix):
    Image.new("RGB", (1, 1), "white").save(tmp_path / f"in{suffix}")
    rewrite(tmp_path / f"in{suffix}", tmp_path / f"out{suffix}")
    assert look(tmp_path / f"out{suffix}").max() < 3


@pytest.mark.parametrize("suffix", DEEP)
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bits_stay_sixteen_bits(tmp_path, rng, suffix, channels):
    samples = rng.integers(0, 2**16, (40, 50, channels), np.uint16)
    alpha = channels % 2 == 0
    if alpha:
        samples[:20, :, -1] = 2**16 - 1
    source, output = tmp_path / f"in{suffix}", tmp_path / f"out{suffix}"
    encode, decode = DEEP[suffix]
    if suffix == ".tif":
        colour = "rgb" if channels > 2 else "minisblack"
        tifffile.imwrite(
            source, samples.squeeze(), photometric=colour, extrasamples=[2] * alpha, byteorder=">"
        )
    else:
        source.write_bytes(encode(samples.squeeze()))
    rewrite(source, output)
    samples[:16, :32, : channels - alpha] = 0
    assert np.array_equal(decode(output.read_bytes()), samples.squeeze())


def test_twelve_bit_jpeg_2000_is_as_bright_as_it_looks(tmp_path):
    samples = np.full((40, 40), 4095, np.uint16)
    (tmp_path / "in.jp2").write_bytes(imagecodecs.jpeg2k_encode(samples, bitspersample=12))
    assert read_pixels(tmp_path / "in.jp2").min() == 2**16 - 1


def test_ten_bit_avif_stays_ten_bit(tmp_path):
    samples = np.asarray(text_page("RGB")).astype(np.uint16) * 4
    (tmp_path / "in.avif").write_bytes(imagecodecs.avif_encode(samples, bitspersample=10))
    rewrite(tmp_path / "in.avif", tmp_path / "out.avif")
    assert difference(imagecodecs.avif_decode((tmp_path / "out.avif").read_bytes()), marked(samples)) < 12
    assert b"legibly:Verdict" in (tmp_path / "out.avif").read_bytes()


def test_lossless_webp_stays_lossless(tmp_path):
    text_page("RGB").save(tmp_path / "in.webp", lossless=True)
    rewrite(tmp_path / "in.webp", tmp_path / "out.webp")
    assert np.array_equal(look(tmp_path / "out.webp"), marked(np.asarray(text_page("RGB"))))


@pytest.mark.parametrize("suffix", [".gif", ".bmp", ".png"])
def test_a_transparent_colour_stays_transparent(tmp_path, suffix):
    image = text_page("P")
    image.paste(200, (50, 0, 96, 10))
    image.save(tmp_path / "in.gif", transparency=200, optimize=False)
    rewrite(tmp_path / "in.gif", tmp_path / f"out{suffix}")
    with Image.open(tmp_path / f"out{suffix}") as after:
        assert np.array_equal(np.asarray(after.convert("RGBA"))[..., 3] == 0, np.asarray(image) == 200)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".bmp"])
def test_one_bit_pages_are_not_examined(tmp_path, suffix):
    text_page("1").save(tmp_path / f"in{suffix}")
    assert rewrite(tmp_path / f"in{suffix}", tmp_path / "out.png") == [ONE_BIT]


@pytest.mark.parametrize("suffix", [".png", ".gif", ".webp", ".avif"])
def test_animations_are_not_examined(tmp_path, suffix):
    first = text_page("RGB")
    first.save(tmp_path / f"in{suffix}", save_all=True, append_images=[first.rotate(180)])
    assert rewrite(tmp_path / f"in{suffix}", tmp_path / "out.png") == [ANIMATED]
