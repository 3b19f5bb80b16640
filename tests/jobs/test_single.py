import numpy as np
import pytest
from PIL import Image, ImageOps

import legibly
from legibly.errors import InputError, OutputError
from legibly.files.images import read_pixels
from legibly.jobs import single
from tests.files.samples import SRGB, difference, exiftool, look, marked, text_page, write_pages, write_scan

pytestmark = pytest.mark.usefixtures("restored")


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "f4", "f8"])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (4,)])
def test_an_array_comes_back_with_its_shape_dtype_and_alpha(model, rng, dtype, channels):
    white = 1 if dtype[0] == "f" else np.iinfo(dtype).max
    array = (rng.random((40, 50, *channels)) * white).astype(dtype)
    wanted = marked(array)
    if channels in [(2,), (4,)]:
        array[..., -1] = wanted[..., -1] = white
    before = array.copy()
    result = legibly.deblur(array, model)
    assert result.dtype == array.dtype
    assert np.array_equal(result, wanted)
    assert np.array_equal(array, before)


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "CMYK", "I;16"])
def test_an_image_comes_back_with_its_mode_and_info(model, mode):
    image = text_page().convert(mode)
    image.info = {"dpi": (300, 300), "icc_profile": SRGB}
    result = legibly.deblur(image, model)
    assert (result.mode, result.info) == (mode, image.info)
    assert np.array_equal(result.convert("L"), marked(np.asarray(image.convert("L"))))


@pytest.mark.parametrize(
    ("image", "message"),
    [
        ("page.png", "use deblur_file"),
        (np.zeros(5, np.uint8), "shape"),
        (np.zeros((0, 5), np.uint8), "shape"),
        (np.zeros((3, 64, 64), np.uint8), "shape"),
        (np.zeros((5, 5), np.int64), "int64"),
        (np.full((5, 5), 255.0), "from 0 to 1"),
        (np.full((5, 5), np.nan), "nan"),
        (Image.new("F", (5, 5)), "32 bits"),
    ],
)
def test_what_is_no_image_is_refused(model, image, message):
    with pytest.raises(InputError, match=message):
        legibly.deblur(image, model)


def test_a_photo_taken_sideways_is_restored_upright_as_its_file_is(tmp_path, model):
    tags = Image.Exif()
    tags[274] = 6
    text_page("RGB").rotate(90, expand=True).save(tmp_path / "in.png", exif=tags)
    with Image.open(tmp_path / "in.png") as image:
        result = legibly.deblur(image, model)
    assert np.array_equal(ImageOps.exif_transpose(result), marked(np.asarray(text_page("RGB"))))


def test_the_shipped_model_is_loaded_once(monkeypatch):
    legibly.deblur(text_page())
    monkeypatch.setattr(single, "load", lambda *_: pytest.fail("loaded again"))
    legibly.deblur(text_page())


def test_a_file_comes_back_with_its_verdicts_or_raises(tmp_path, model):
    source = write_scan(tmp_path / "in.pdf", pages=2)
    result = legibly.deblur_file(str(source), model=model, pages="2")
    assert (result.output, result.verdict) == (tmp_path / "in.legibly.pdf", "restored")
    with pytest.raises(OutputError, match="never overwritten"):
        legibly.deblur_file(source, source, model, overwrite=True)
    with pytest.raises(InputError, match="can only be written as one"):
        legibly.deblur_file(source, tmp_path / "out.png", model)


def test_pages_are_not_dropped_to_fit_a_format(tmp_path, model):
    text_page().save(tmp_path / "in.tif", save_all=True, append_images=[text_page()])
    with pytest.raises(InputError, match="has 2 pages"):
        legibly.deblur_file(tmp_path / "in.tif", tmp_path / "out.png", model)


def test_a_misnamed_file_keeps_its_true_format(tmp_path, model):
    source = (write_pages(tmp_path, "a.png") / "a.png").rename(tmp_path / "a.jpg")
    assert legibly.deblur_file(source, model=model).output.read_bytes().startswith(b"\x89PNG")


def test_a_phone_photo_in_heic_becomes_an_upright_jpeg(tmp_path, model, shared):
    source = shared / "data/ordinary/heic-phone-photo.heic"
    output = legibly.deblur_file(source, tmp_path, model).output
    assert output.name == "heic-phone-photo.jpg"
    assert difference(look(output)[::7, ::7], read_pixels(source)[::7, ::7]) < 2
    before, after = exiftool(source), exiftool(output)
    assert (after["EXIF:Orientation"], after["File:ImageHeight"]) == (1, 4032)
    for tag in "EXIF:Model", "EXIF:DateTimeOriginal", "ICC_Profile:ProfileDescription":
        assert after[tag] == before[tag]
