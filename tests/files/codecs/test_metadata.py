"""What a file carries beside its pixels comes out again, in its own format and in others."""

import numpy as np
import pytest
from PIL import Image, PngImagePlugin

from tests.files.samples import SRGB, difference, exiftool, look, marked, rewrite, text_page, tool

CARRIERS = [".png", ".jpg", ".tif", ".webp", ".jp2", ".avif"]
WITH_IPTC = [".png", ".jpg", ".tif", ".jp2"]
TAGS = {"EXIF:Artist": "Archive", "EXIF:ISO": 400, "EXIF:GPSLatitude": 51.5, "XMP:Title": "Größe & Preis"}


@pytest.mark.parametrize(
    ("before", "after"),
    sorted({pair for s in CARRIERS for pair in [(s, s), (".jpg", s), (s, ".jpg")]}),
)
def test_exif_xmp_and_iptc_are_kept(tmp_path, before, after):
    source, output = tmp_path / f"in{before}", tmp_path / f"out{after}"
    text_page("RGB").save(source)
    tags = TAGS | ({"IPTC:Keywords": "ledger"} if {before, after} <= set(WITH_IPTC) else {})
    tool("exiftool", "-m", *(f"-{name}={value}" for name, value in tags.items()), source)
    rewrite(source, output)
    found = exiftool(output)
    assert {name: found.get(name) for name in tags} == tags
    assert found["XMP:Verdict"] == "restored"


@pytest.mark.parametrize("suffix", [*CARRIERS, ".bmp"])
def test_profile_and_dpi_are_kept(tmp_path, suffix):
    text_page("RGB").save(tmp_path / "0.png", icc_profile=SRGB, dpi=(300, 150))
    rewrite(tmp_path / "0.png", tmp_path / f"1{suffix}")
    rewrite(tmp_path / f"1{suffix}", tmp_path / f"2{suffix}")
    rewrite(tmp_path / f"2{suffix}", tmp_path / "3.png")
    assert "sRGB" in exiftool(tmp_path / f"2{suffix}")["ICC_Profile:ProfileDescription"]
    with Image.open(tmp_path / "3.png") as image:
        assert image.info["icc_profile"] == SRGB
        assert image.info["dpi"] == pytest.approx((300, 150), abs=0.1)


@pytest.mark.parametrize("dpi", [72, 9600])
def test_jpeg_2000_holds_a_screens_dpi_and_a_film_scans(tmp_path, dpi):
    text_page().save(tmp_path / "in.tif", dpi=(dpi, dpi))
    rewrite(tmp_path / "in.tif", tmp_path / "out.jp2")
    with Image.open(tmp_path / "out.jp2") as image:
        assert image.info["dpi"] == pytest.approx((dpi, dpi))


@pytest.mark.parametrize("orientation", range(9))
@pytest.mark.parametrize(
    ("before", "after"),
    [(s, s) for s in (".jpg", ".png", ".tif", ".webp", ".avif")]
    + [(".jpg", ".bmp"), (".jpg", ".png"), (".tif", ".jpg")],
)
def test_a_turned_photo_is_restored_upright_and_looks_the_same_way_up(tmp_path, before, after, orientation):
    source, output = tmp_path / f"in{before}", tmp_path / f"out{after}"
    exif = Image.Exif()
    exif[274] = orientation
    text_page("RGB").save(source, exif=exif)
    ((seen,),) = rewrite(source, output)
    assert difference(seen, look(source)) == 0
    assert difference(look(output), marked(seen)) < 2


def test_comments_and_text_chunks_are_kept(tmp_path):
    notes = PngImagePlugin.PngInfo()
    notes.add_text("Source", "box 12", zip=True)
    text_page().save(tmp_path / "in.png", pnginfo=notes)
    text_page().save(tmp_path / "in.jpg", comment="box 13")
    for name, key, value in ("png", "Source", "box 12"), ("jpg", "comment", b"box 13"):
        rewrite(tmp_path / f"in.{name}", tmp_path / f"out.{name}")
        with Image.open(tmp_path / f"out.{name}") as image:
            assert image.info[key] == value


def test_a_damaged_exif_block_does_not_stop_the_picture(tmp_path):
    text_page().save(tmp_path / "in.png", exif=b"MM\0*\xff\xff\xff\xff")
    ((seen,),) = rewrite(tmp_path / "in.png", tmp_path / "out.png")
    assert np.array_equal(seen, text_page())
