"""Text files, with the real reader and a restorer that changes nothing."""

import hashlib
import json
import os

import numpy as np
import pikepdf
import pytest

import legibly
from legibly import jobs
from legibly.errors import OutputError
from legibly.jobs.ledger import LEDGER
from tests.files.samples import add_page, contents, image_stream
from tests.reading.pages import LINES, SIZE, TEXT, box_of, letter, middle

FULL_PAGE = "q 480 0 0 200 0 0 cm /Scan Do Q "


@pytest.fixture
def photo(tmp_path):
    letter().save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def run(model, inputs, output=None, **options):
    return list(jobs.run(jobs.plan(inputs, output).tasks, model, jobs.Options(text=True, **options)))


def test_the_text_goes_beside_the_output(untouched, model, photo):
    result = legibly.deblur_file(photo, model=model, text=True)
    assert result.text_file == photo.with_name("photo.legibly.txt")
    assert result.text_file.read_bytes() == f"{TEXT}\n".encode()
    assert [line.text for line in result.pages[0].lines] == LINES


def test_examine_reads_only_when_asked(untouched, model):
    assert legibly.examine(letter(), model, text=True).text == TEXT
    assert legibly.examine(np.asarray(letter()), model).lines == ()


def test_only_the_regions_are_read(untouched, model):
    assert legibly.examine(letter(), model, text=True, regions=[(0, 80, 480, 120)]).text == LINES[1]


def test_boxes_are_on_the_upright_image(untouched, model, tmp_path):
    stored = letter().rotate(90, expand=True)
    (exif := stored.getexif())[274] = 6
    stored.save(tmp_path / "photo.jpg", exif=exif)
    (page,) = legibly.deblur_file(tmp_path / "photo.jpg", model=model, text=True).pages
    assert np.allclose(page.lines[1].words[2].middle, middle(box_of("38.50")), atol=6)


def test_a_one_bit_scan_is_read_though_it_is_not_restored(untouched, model, tmp_path):
    letter().point(lambda v: 255 * (v > 128), "1").save(tmp_path / "fax.tif", compression="group4")
    (page,) = legibly.deblur_file(tmp_path / "fax.tif", model=model, text=True).pages
    assert (page.verdict, page.text, untouched.pages) == ("skipped", TEXT, [])


def test_a_page_of_unknown_range_is_still_copied(model, tmp_path):
    letter().convert("F").save(tmp_path / "a.tif")
    result = legibly.deblur_file(tmp_path / "a.tif", model=model, text=True)
    assert (result.verdict, result.output.exists(), result.text_file.read_text()) == ("skipped", True, "")


def test_each_kind_of_pdf_page_gives_its_text(untouched, model, tmp_path):
    with pikepdf.new() as pdf:
        scan, fax = (
            image_stream(pdf, letter()),
            image_stream(pdf, letter().point(lambda v: 255 * (v > 128), "1")),
        )
        add_page(pdf, FULL_PAGE + "BT /F 12 Tf 40 10 Td (Received) Tj ET", SIZE, Scan=scan)
        add_page(pdf, FULL_PAGE + "BT 3 Tr /F 12 Tf 40 10 Td (misread) Tj ET", SIZE, Scan=scan)
        add_page(pdf, FULL_PAGE, SIZE, Scan=fax)
        add_page(pdf, "BT /F 1 Tf 40 100 Td (Too small to see) Tj 0 -2 Td (but exact) Tj ET", SIZE)
        add_page(pdf, "", SIZE)
        add_page(pdf, FULL_PAGE, SIZE, Scan=scan)
        pdf.save(tmp_path / "a.pdf")
    result = legibly.deblur_file(tmp_path / "a.pdf", model=model, text=True, pages="1-5")
    expected = [f"{TEXT}\nReceived\n", f"{TEXT}\n", f"{TEXT}\n", "Too small to see\nbut exact\n", "", ""]
    assert result.text_file.read_text().split("\f") == expected
    for page in result.pages[:3]:
        assert np.allclose(page.lines[1].words[2].middle, middle(box_of("38.50")), atol=6)


@pytest.mark.parametrize(
    ("rotate", "place"), [(0, (45, 86)), (90, (94, 45)), (180, (415, 94)), (270, (86, 415))]
)
@pytest.mark.parametrize("turn", ["1 0 0 1", "0 1 -1 0"])
def test_a_digital_page_keeps_its_order_when_turned_and_cropped(model, tmp_path, rotate, place, turn):
    with pikepdf.new() as pdf:
        text = f"BT /F 12 Tf {turn} 52 101 Tm (I am first) Tj 0 -14 Td (and I second) Tj ET "
        page = add_page(pdf, text + "BT /F 5 Tf 40 2 Td (cropped) Tj ET", SIZE)
        page.Rotate, page.CropBox = rotate, [10, 10, 470, 190]
        pdf.save(tmp_path / "a.pdf")
    (page,) = legibly.deblur_file(tmp_path / "a.pdf", model=model, text=True).pages
    assert page.text == "I am first\nand I second"
    assert np.allclose(page.lines[0].words[0].middle, place, atol=8)


def test_a_second_run_repeats_the_text_without_work(untouched, model, photo):
    (first,) = run(model, [photo])
    (again,) = run(model, [photo])
    assert (again.earlier, again.pages[0].text, len(untouched.pages)) == (True, TEXT, 1)
    assert again.rows(text=True)[0]["lines"] == first.rows(text=True)[0]["lines"] != []


@pytest.mark.parametrize("lost", ["photo.legibly.txt", "photo.legibly.png"])
def test_only_what_is_missing_is_written(untouched, model, photo, lost):
    run(model, [photo])
    before = contents(photo.parent)
    (photo.parent / lost).unlink()
    (kept,) = photo.parent.glob("*.legibly.*")
    os.utime(kept, (0, 0))
    (result,) = run(model, [photo])
    assert (result.error, kept.stat().st_mtime, contents(photo.parent)) == (None, 0, before)


def test_text_can_be_added_to_an_earlier_output(untouched, model, photo):
    legibly.deblur_file(photo, model=model)
    assert legibly.deblur_file(photo, model=model, text=True).text_file.read_text() == f"{TEXT}\n"


def test_a_corrected_text_is_replaced_only_on_request(untouched, model, photo):
    text_file = legibly.deblur_file(photo, model=model, text=True).text_file
    text_file.write_text("mine")
    with pytest.raises(OutputError, match=r"photo.legibly.txt exists. Pass --overwrite"):
        legibly.deblur_file(photo, model=model, text=True)
    assert (text_file.read_text(), len(untouched.pages)) == ("mine", 1)
    legibly.deblur_file(photo, model=model, text=True, overwrite=True)
    assert text_file.read_text() == f"{TEXT}\n"


def test_the_text_never_replaces_an_input(untouched, model, photo):
    misnamed = photo.rename(photo.with_suffix(".txt"))
    with pytest.raises(OutputError, match="is an original"):
        legibly.deblur_file(misnamed, photo, model, text=True, overwrite=True)
    assert misnamed.read_bytes().startswith(b"\x89PNG")


def test_texts_of_the_same_name_are_numbered(untouched, model, photo, tmp_path):
    letter().save(photo.with_suffix(".jpg"))
    results = run(model, [tmp_path], tmp_path / "out")
    assert [result.text_file.name for result in results] == ["photo.txt", "photo (2).txt"]
    assert all(result.earlier for result in run(model, [tmp_path], tmp_path / "out"))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_the_text_is_as_private_as_its_input(untouched, model, photo):
    photo.chmod(0o600)
    result = legibly.deblur_file(photo, photo.with_name("out.pdf"), model, text=True, searchable=True)
    assert result.text_file.stat().st_mode & 0o077 == 0
    with pikepdf.open(result.output) as pdf:
        records = (photo.parent / LEDGER).read_text() + pdf.Root.Metadata.read_bytes().decode()
    assert "Invoice" not in records
    assert hashlib.sha256(result.text_file.read_bytes()).hexdigest() not in records


def test_the_text_of_an_encrypted_pdf_comes_with_a_warning(model, tmp_path, caplog):
    with pikepdf.new() as pdf:
        add_page(pdf, "BT /F 12 Tf 10 30 Td (Secret) Tj ET")
        pdf.save(tmp_path / "a.pdf", encryption=pikepdf.Encryption(user="key", owner="key"))
    result = legibly.deblur_file(tmp_path / "a.pdf", model=model, text=True, password="key")
    assert result.text_file.read_text() == "Secret\n"
    assert "is not encrypted" in caplog.text


def test_a_failed_page_does_not_pass_for_a_blank_one(untouched, model, tmp_path):
    with pikepdf.new() as pdf:
        add_page(pdf, "BT /F 12 Tf 10 30 Td (Fine) Tj ET")
        add_page(pdf, FULL_PAGE, SIZE, Scan=image_stream(pdf, letter(), Height=9000))
        pdf.save(tmp_path / "a.pdf")
    result = legibly.deblur_file(tmp_path / "a.pdf", model=model, text=True)
    assert result.text_file.read_text() == "Fine\n\f[unreadable]\n"
    again = legibly.deblur_file(tmp_path / "a.pdf", model=model, text=True)
    assert (again.earlier, [page.text for page in again.pages]) == (True, ["Fine", ""])


def test_a_check_gives_lines_and_writes_nothing(untouched, model, photo):
    (result,) = run(model, [photo], check=True)
    (row,) = json.loads(json.dumps(result.rows(text=True)))
    assert (row["text"], row["text_file"], list(row["lines"][0])) == (
        TEXT,
        None,
        ["text", "box", "confidence"],
    )
    assert list(photo.parent.iterdir()) == [photo]
