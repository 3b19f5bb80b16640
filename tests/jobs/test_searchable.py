"""Text layers, as qpdf and poppler see them."""

import numpy as np
import pikepdf
import pytest
from PIL import Image

import legibly
from legibly import jobs
from legibly.errors import InputError, OutputError
from legibly.files.lines import UNREADABLE, Line, Word
from legibly.files.opening import open_document
from legibly.files.pdf.text_layer import add_text_layers
from legibly.jobs import batch
from legibly.restore import Result, Verdict
from tests.files.samples import add_page, image_stream, rendered, tool
from tests.reading.pages import SIZE, TEXT, box_of, letter, middle, poppler_words


def scan_pdf(path, image, extra="", save=None, **entries):
    """The image at one pixel a point, 30 from the left and 20 from the bottom of a larger page."""
    with pikepdf.new() as pdf:
        content = f"{image.width} 0 0 {image.height} 30 20 cm /Scan Do {extra}"
        page = add_page(pdf, content, (image.width + 60, image.height + 40), Scan=image_stream(pdf, image))
        for key, value in entries.items():
            page[f"/{key}"] = value
        pdf.save(path, **save or {})
    return path


def searchable(source, model, **options):
    output = source.with_name("out.pdf")
    legibly.deblur_file(source, output, model, searchable=True, **options)
    tool("qpdf", "--check", f"--password={options.get('password', '')}", output)
    return output


def assert_in_place(words, scale=1, shift=0):
    assert set(words) == set(TEXT.split())
    for text, box in words.items():
        assert np.allclose(np.divide(box, scale) - shift, box_of(text), atol=9), text


@pytest.mark.parametrize("rotate", [0, 90, 180, 270])
@pytest.mark.parametrize("mode", ["L", "1"])
def test_words_lie_on_the_ink_of_a_rotated_and_cropped_page(untouched, model, tmp_path, rotate, mode):
    image = letter().convert(mode, dither=Image.Dither.NONE).rotate(rotate, expand=True)
    crop = [30, 20, 30 + image.width, 20 + image.height]
    source = scan_pdf(tmp_path / "a.pdf", image, Rotate=rotate, CropBox=crop)
    output = searchable(source, model)
    assert_in_place(poppler_words(output))
    assert np.array_equal(rendered(output), rendered(source))
    assert not output.with_suffix(".txt").exists()


@pytest.mark.parametrize("degrees", [90, 180, 270, 4, -4])
def test_words_follow_text_that_is_turned_on_its_page(untouched, model, tmp_path, degrees):
    image = letter().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    words = poppler_words(searchable(scan_pdf(tmp_path / "a.pdf", image), model))
    turn = np.exp(-1j * np.radians(degrees))
    for text in TEXT.split():
        expected = (complex(*middle(box_of(text))) - complex(*SIZE) / 2) * turn + complex(*image.size) / 2
        assert abs(complex(*middle(words[text])) - (30 + 20j) - expected) < 8


@pytest.mark.parametrize(("dpi", "scale"), [(144, 1), (144, 2), (None, 2)])
def test_an_image_becomes_a_searchable_pdf(model, tmp_path, dpi, scale):
    letter().save(tmp_path / "a.png", dpi=dpi and (dpi, dpi))
    assert_in_place(poppler_words(searchable(tmp_path / "a.png", model, scale=scale)), 72 / (dpi or 200))


def test_each_page_of_a_tiff_gets_its_own_text(untouched, model, tmp_path):
    Image.new("L", SIZE, 255).save(tmp_path / "a.tif", save_all=True, append_images=[letter()], dpi=(72, 72))
    output = searchable(tmp_path / "a.tif", model)
    assert poppler_words(output, "-l", "1") == {}
    assert_in_place(poppler_words(output, "-f", "2"))


def test_a_guess_stays_out_of_the_layer(untouched, model, tmp_path):
    untouched.unreliable = (box_of("38.50"),)
    words = poppler_words(searchable(scan_pdf(tmp_path / "a.pdf", letter()), model, guess=True))
    assert set(words) == set(TEXT.replace("38.50", UNREADABLE).split())


@pytest.mark.parametrize("layer", ["3 Tr", "under"])
def test_a_page_that_has_a_layer_gets_no_second_one(untouched, model, tmp_path, layer):
    words, scan = "BT /F 12 Tf 40 100 Td (old) Tj ET", "q 480 0 0 200 0 0 cm /Scan Do Q"
    with pikepdf.new() as pdf:
        content = f"{words} {scan}" if layer == "under" else f"{scan} {layer} {words}"
        add_page(pdf, content, SIZE, Scan=image_stream(pdf, letter()))
        pdf.save(tmp_path / "a.pdf")
    assert searchable(tmp_path / "a.pdf", model, text=True).read_bytes() == (tmp_path / "a.pdf").read_bytes()


def test_a_stamp_is_not_doubled_and_a_digital_page_stays(untouched, model, tmp_path):
    stamp = "BT /F 12 Tf 40 10 Td (Received) Tj ET"
    with pikepdf.new() as pdf:
        add_page(pdf, f"q 480 0 0 200 0 0 cm /Scan Do Q {stamp}", SIZE, Scan=image_stream(pdf, letter()))
        add_page(pdf, stamp, SIZE)
        pdf.save(tmp_path / "a.pdf")
    found = tool("pdftotext", searchable(tmp_path / "a.pdf", model), "-").decode()
    assert found.split() == [*TEXT.split(), "Received", "Received"]


def test_an_encrypted_pdf_stays_encrypted(untouched, model, tmp_path):
    locked = {"encryption": pikepdf.Encryption(user="key", owner="key")}
    output = searchable(scan_pdf(tmp_path / "a.pdf", letter(), save=locked), model, password="key")
    assert_in_place(poppler_words(output, "-upw", "key"), shift=(30, 20) * 2)
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(output)


def test_the_layer_holds_any_script(tmp_path):
    texts = ["Größe", "Łódź", "λόγος", "发票", "ひらがな", "(€5)\\𠮷"]
    corners = np.array([(10, 10), (80, 10), (80, 30), (10, 30)])
    lines = [Line.of([Word(text, corners + np.array([0, 30 * row]))]) for row, text in enumerate(texts)]
    with pikepdf.new() as pdf:
        add_page(pdf, "", SIZE)
        add_text_layers(pdf, {0: lines})
        pdf.save(tmp_path / "a.pdf")
    assert list(poppler_words(tmp_path / "a.pdf")) == texts
    with open_document(tmp_path / "a.pdf") as document:  # PDFium, as in Chrome
        assert [word.text for (word,) in document.digital_text(0)] == texts


def test_words_whose_boxes_touch_stay_apart(tmp_path):
    corners = np.array([[20, 20], [80, 20], [80, 46], [20, 46]])
    words = [Word(text, corners + np.array([60 * n, 0])) for n, text in enumerate(["Total", "due", "38.50"])]
    with pikepdf.new() as pdf:
        add_page(pdf, "", SIZE)
        add_text_layers(pdf, {0: [Line.of(words)]})
        pdf.save(tmp_path / "a.pdf")
    assert tool("pdftotext", tmp_path / "a.pdf", "-").decode().split() == ["Total", "due", "38.50"]


def test_an_output_without_a_layer_does_not_count_as_done(untouched, model, tmp_path):
    source = scan_pdf(tmp_path / "a.pdf", letter())
    legibly.deblur_file(source, model=model)
    with pytest.raises(OutputError, match="another model or options"):
        legibly.deblur_file(source, model=model, searchable=True)


def test_an_image_cannot_be_searchable_but_does_not_stop_a_batch(untouched, model, tmp_path):
    letter().save(tmp_path / "a.png")
    with pytest.raises(InputError, match="Only a PDF can be searchable"):
        legibly.deblur_file(tmp_path / "a.png", model=model, searchable=True)
    legibly.deblur_file(tmp_path / "a.png", model=model)
    (result,) = jobs.run(jobs.plan([tmp_path]).tasks, model, jobs.Options(searchable=True))
    assert result.earlier


@pytest.mark.parametrize("name", ["a.png", "a.pdf"])
def test_the_same_work_gives_the_same_bytes(untouched, model, tmp_path, monkeypatch, name):
    letter().save(tmp_path / name)
    first = searchable(tmp_path / name, model).read_bytes()
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1")  # which fontTools takes for the time
    assert searchable(tmp_path / name, model, overwrite=True).read_bytes() == first


def test_the_layer_covers_the_page_though_only_a_region_is_restored(untouched, model, tmp_path):
    letter().save(tmp_path / "a.png", dpi=(72, 72))
    output = searchable(tmp_path / "a.png", model, regions=[(0, 80, 480, 120)], text=True)
    assert tool("pdftotext", output, "-").decode().split() == TEXT.split()
    assert output.with_suffix(".txt").read_text() == TEXT.splitlines()[1] + "\n"


def test_blur_outside_the_region_stays_out_of_the_layer(model, tmp_path, monkeypatch):
    def restore(pixels, restorer, settings, *_):
        boxes = () if settings.regions else (box_of("Invoice"), box_of("38.50"))
        return Result(pixels, Verdict.RESTORED, changed=False, unreliable=boxes)

    monkeypatch.setattr(batch, "restore", restore)
    letter().save(tmp_path / "a.png", dpi=(72, 72))
    words = poppler_words(searchable(tmp_path / "a.png", model, regions=[(0, 80, 480, 120)]))
    assert (UNREADABLE in words, "Invoice" in words, "38.50" in words) == (True, False, True)
