"""A colour space that a file names by code reaches formats that know only profiles."""

import io

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, PngImagePlugin

from legibly.files.cicp import icc_profile
from tests.files.samples import rewrite

ORANGE_IN_P3, ORANGE_IN_SRGB = (200, 100, 50), (215, 93, 31)


def write_heic(path, image, primaries, transfer):
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer}
    pillow_heif.from_pillow(image).save(path, quality=95, matrix_coefficients=6, full_range_flag=1, **codes)


def write_avif(path, image, primaries, transfer):
    path.write_bytes(imagecodecs.avif_encode(np.asarray(image), 95, primaries=primaries, transfer=transfer))


def write_png(path, image, primaries, transfer):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
    image.save(path, pnginfo=chunks)


def in_srgb(image, profile):
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB").getpixel((0, 0))


@pytest.mark.parametrize("after", [".jpg", ".tif"])
@pytest.mark.parametrize(
    ("before", "write"), [(".heic", write_heic), (".avif", write_avif), (".png", write_png)]
)
def test_display_p3_keeps_its_colours(tmp_path, before, write, after):
    source, output = tmp_path / f"in{before}", tmp_path / f"out{after}"
    write(source, Image.new("RGB", (64, 64), ORANGE_IN_P3), 12, 13)
    rewrite(source, output, np.copy)
    with Image.open(output) as image:
        assert in_srgb(image, image.info["icc_profile"]) == pytest.approx(ORANGE_IN_SRGB, abs=3)


@pytest.mark.parametrize("code", [4, 5, 6, 7, 9, 11, 12])
def test_the_primaries_are_those_that_libheif_knows(tmp_path, code):
    write_heic(tmp_path / "a.heic", Image.new("RGB", (64, 64)), code, 13)
    known = pillow_heif.open_heif(tmp_path / "a.heic").info["nclx_profile"]
    found = ImageCms.ImageCmsProfile(io.BytesIO(icc_profile(code, 13, grey=False))).profile.chromaticity
    wanted = [[known[f"color_primary_{name}_{axis}"] for axis in "xy"] for name in ("red", "green", "blue")]
    assert np.allclose(np.array(found)[:, :2], wanted, atol=1e-3)


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize(
    ("transfer", "grey_card", "paper"), [(8, 0.18, 1), (16, 0.38, 0.58), (18, 0.38, 0.75)]
)
def test_paper_is_white_and_a_grey_card_grey_under_linear_and_hdr_curves(mode, transfer, grey_card, paper):
    profile = icc_profile(9, transfer, grey=mode == "L")
    card, white = (Image.new("L", (1, 1), round(255 * signal)).convert(mode) for signal in (grey_card, paper))
    assert min(in_srgb(white, profile)) >= 245
    assert in_srgb(card, profile) == pytest.approx((112,) * 3, abs=13)


@pytest.mark.parametrize("codes", [(1, 13), (1, 1), (2, 2), (200, 200)])
def test_srgb_and_unknown_codes_need_no_profile(codes):
    assert icc_profile(*codes, grey=False) == b""


def test_a_profile_does_not_depend_on_the_day():
    year, month, day = np.frombuffer(icc_profile(12, 13, grey=False), ">u2", count=3, offset=24)
    assert (year, month, day) == (2000, 1, 1)
