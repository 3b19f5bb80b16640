import numpy as np
import pikepdf
import pytest
from PIL import Image

import legibly
from legibly.errors import InputError
from legibly.files import limits
from legibly.files.opening import open_document
from legibly.restore import Progress, RestoreSettings, Result, TileKernel, Verdict, restore
from tests.files.samples import add_page, difference, exiftool, image_stream, look, rendered, text_page, tool
from tests.jobs.fakes import sharpening_model


@pytest.fixture
def model():
    return sharpening_model(strength=0)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".bmp"])
@pytest.mark.parametrize("target", [None, ".png", ".jpg", ".tif", ".webp", ".jp2", ".avif"])
def test_the_dpi_grows_with_the_pixels(model, tmp_path, suffix, target):
    text_page("RGB").save(source := tmp_path / f"a{suffix}", dpi=(100, 100))
    output = legibly.deblur_file(source, tmp_path / f"b{target or suffix}", model, scale=3).output
    with open_document(output) as document:
        assert document.pages[0].size == (288, 192)
        assert document.pages[0].dpi == pytest.approx((300, 300), abs=0.1)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp"])
def test_exif_and_xmp_state_the_new_size_and_keep_the_rest(model, tmp_path, suffix):
    exif = Image.Exif()
    exif.update({271: "Maker", 274: 6, 282: 100, 283: 100, 296: 2})
    exif.get_ifd(34665).update({40962: 96, 40963: 64})
    text_page("RGB").save(source := tmp_path / f"a{suffix}", exif=exif)
    tool("exiftool", "-XMP-tiff:XResolution=100", "-overwrite_original", source)
    output = legibly.deblur_file(source, model=model, scale=2).output
    tags = exiftool(output)
    names = "EXIF:Make", "EXIF:XResolution", "EXIF:YResolution", "EXIF:ExifImageWidth", "XMP:XResolution"
    assert [tags[name] for name in names] == ["Maker", 200, 200, 192, 200]
    assert look(output).shape == (192, 128, 3)


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK", "I;16"])
def test_a_pil_image_keeps_its_mode(model, mode):
    image = text_page().convert(mode)
    image.info["dpi"] = 100, 50
    large = legibly.deblur(image, model, scale=2)
    assert (large.mode, large.size, large.info["dpi"]) == (mode, (192, 128), (200, 100))
    assert difference(np.asarray(large), np.asarray(image.resize(large.size))) < 2


@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,)])
def test_an_array_keeps_its_kind(model, rng, channels):
    large = legibly.deblur(rng.random((20, 30, *channels)), model, scale=4)
    assert (large.shape, large.dtype) == ((80, 120, *channels), np.float64)
    assert 0 <= large.min() < large.max() <= 1


def test_a_pdf_of_strips_keeps_its_size_and_look(model, tmp_path):
    with pikepdf.new() as pdf:
        top, bottom = (image_stream(pdf, text_page().crop((0, y, 96, y + 32))) for y in (0, 32))
        add_page(pdf, "q 96 0 0 32 0 32 cm /A Do Q q 96 0 0 32 0 0 cm /B Do Q", A=top, B=bottom)
        pdf.save(source := tmp_path / "a.pdf")
    output = legibly.deblur_file(source, model=model, scale=2).output
    tool("qpdf", "--check", output)
    with open_document(output) as document:
        assert difference(document.scans(0)[0].pixels, np.asarray(text_page().resize((192, 128)))) < 2
    assert rendered(output).shape == rendered(source).shape


def test_a_scan_whose_mask_must_have_its_size_is_left_alone(model, tmp_path):
    with pikepdf.new() as pdf:
        mask = image_stream(pdf, Image.new("L", (96, 64), 200), Matte=[0])
        add_page(pdf, Scan=image_stream(pdf, text_page(), SMask=mask))
        pdf.save(source := tmp_path / "a.pdf")
    result = legibly.deblur_file(source, model=model, scale=2)
    assert (result.verdict, result.output.read_bytes()) == ("skipped", source.read_bytes())


def test_regions_boxes_and_maps_are_in_the_pixels_of_the_input():
    class Restorer:
        scale = 1

        def restore(self, image, settings, *_):
            assert settings.regions == ((30, 60, 90, 120),)
            cells, kernels = np.ones((24, 36), np.float32), (TileKernel((0, 0, 30, 30), None, 6),)
            return Result(image, Verdict.UNRELIABLE, False, ((31, 60, 89, 120),), "", cells, cells, kernels)

    result = restore(
        np.asarray(text_page()), Restorer(), RestoreSettings(regions=((10, 20, 30, 40),), scale=3), Progress()
    )
    assert (result.image.shape, result.changed, result.unreliable) == ((192, 288), True, ((10, 20, 30, 40),))
    assert (result.text_map.shape, result.kernels) == ((8, 12), (((0, 0, 10, 10), None, 2),))


@pytest.mark.parametrize("scale", [0, 5, 1.5, "2"])
def test_a_wrong_scale_is_refused(model, scale):
    with pytest.raises(InputError, match="whole number from 1 to 4"):
        legibly.deblur(text_page(), model, scale=scale)


@pytest.mark.parametrize("suffix", [".png", ".pdf"])
def test_a_result_beyond_the_limit_is_refused_before_any_work(restored, model, tmp_path, monkeypatch, suffix):
    text_page().save(source := tmp_path / f"a{suffix}")
    monkeypatch.setattr(limits, "MAX_PIXELS", 10_000)
    with pytest.raises(InputError, match="at a scale of 2 would have a page of 24,576 pixels"):
        legibly.deblur_file(source, model=model, scale=2)
    assert restored == []


def test_a_side_beyond_the_format_is_refused_before_any_work(restored, model, tmp_path):
    text_page(size=(5000, 40)).save(tmp_path / "a.png")
    with pytest.raises(InputError, match="limit in WebP is 16,383"):
        legibly.deblur_file(tmp_path / "a.png", tmp_path / "b.webp", model, scale=4)
    assert restored == []
