"""Pictures on digital PDF pages. Those of blurred text are restored, and the others keep their bytes."""

import numpy as np
import pikepdf
import pytest
from pikepdf import Matrix, Name
from PIL import Image, ImageFilter
from skimage import data

import legibly
from legibly.files.lines import UNREADABLE
from legibly.files.opening import open_document
from legibly.files.pdf.sorting import DIGITAL
from legibly.restore.plain import PlainRestorer
from tests.files.samples import add_page, difference, image_stream, rendered, text_page, tool
from tests.reading.pages import TEXT, box_of, letter, middle, poppler_words
from tests.restore.samples import defocused, page, psnr, stored

SHEET = 600, 800
TITLE = "Receipts for March"
HEADING = f"BT /F 14 Tf 40 770 Td ({TITLE}) Tj ET "
LETTER = "q 480 0 0 200 50 500 cm /Letter Do Q "  # its top left corner is at (50, 100)
SHARP = page(shape=(128, 256))
BLURRED = Image.fromarray(stored(defocused(SHARP, 4)))


def write_pdf(path, *contents, **images):
    """A page for each of `contents`. An image is a PIL image, or a function that adds one to the PDF."""
    with pikepdf.new() as pdf:
        objects = {
            name: each(pdf) if callable(each) else image_stream(pdf, each) for name, each in images.items()
        }
        for content in contents:
            add_page(pdf, HEADING + content, SHEET, **objects)
        pdf.save(path)
    return path


def stored_bytes(path, name, index=0):
    with pikepdf.open(path) as pdf:
        return pdf.pages[index].Resources.XObject[f"/{name}"].read_raw_bytes()


def figures(path, index=0):
    with open_document(path) as document:
        return [figure.pixels for figure in document.figures(index)]


@pytest.fixture
def screened(monkeypatch):
    """The figures that reach a fake finder, which sees blurred text in all."""
    seen = []
    monkeypatch.setattr(PlainRestorer, "has_blurred_text", lambda _, pixels, *__: not seen.append(pixels))
    return seen


@pytest.mark.parametrize("options", [{}, {"clean": True, "scale": 2}])
def test_only_the_picture_of_blurred_text_changes(tmp_path, options):
    others = {
        "Sharp": Image.fromarray(stored(SHARP)),
        "Photo": Image.fromarray(data.astronaut()[::2, ::2]).filter(ImageFilter.GaussianBlur(2)),
    }
    content = "q 128 0 0 64 40 600 cm /Blurred Do Q q 128 0 0 64 300 600 cm /Sharp Do Q "
    source = write_pdf(
        tmp_path / "a.pdf", content + "99 0 0 99 40 300 cm /Photo Do", Blurred=BLURRED, **others
    )
    result = legibly.deblur_file(source, **options)
    assert result.verdict == "restored"
    for name in others:
        assert stored_bytes(result.output, name) == stored_bytes(source, name)
    new, scale = figures(result.output)[0], options.get("scale", 1)
    assert new.shape == (128 * scale, 256 * scale)
    assert options or psnr(new, SHARP) > psnr(np.asarray(BLURRED), SHARP) + 5
    assert tool("pdftotext", result.output, "-").decode().strip() == TITLE


def test_a_paper_with_sharp_figures_is_copied(tmp_path):
    source = write_pdf(tmp_path / "a.pdf", LETTER, Letter=letter())
    result = legibly.deblur_file(source, clean=True, text=True)
    assert (result.verdict, result.pages[0].reason) == ("skipped", DIGITAL)
    assert result.output.read_bytes() == source.read_bytes()
    assert result.pages[0].text == f"{TITLE}\n{TEXT}"


def test_a_model_without_a_finder_changes_a_figure_only_in_a_region(restored, model, tmp_path):
    source = write_pdf(tmp_path / "a.pdf", LETTER, Letter=letter())
    for regions, verdict in ([], "skipped"), ([(0, 0, 600, 90)], "skipped"), ([(0, 0, 99, 199)], "restored"):
        assert legibly.deblur_file(source, model=model, regions=regions, overwrite=True).verdict == verdict
    assert len(restored) == 1


def test_a_logo_on_every_page_is_screened_and_stored_once(screened, restored, model, tmp_path):
    source = write_pdf(tmp_path / "a.pdf", *[LETTER] * 3, Letter=letter())
    output = legibly.deblur_file(source, model=model).output
    with pikepdf.open(output) as pdf:
        assert len({each.Resources.XObject.Letter.objgen for each in pdf.pages}) == len(screened) == 1
    assert not figures(output, 2)[0][:16, :32].any()


@pytest.mark.parametrize("degrees", [0, 20, 90, 130, 180])
@pytest.mark.parametrize("in_form", [False, True])
def test_a_box_lies_on_what_it_marks_at_any_angle(screened, untouched, model, tmp_path, degrees, in_form):
    matrix = Matrix(240, 0, 0, 160, 0, 0) @ Matrix().rotated(degrees) @ Matrix().translated(300, 400)
    image = Image.new("L", (96, 64), 255)
    image.paste(0, (10, 8, 40, 24))

    def form(pdf):
        resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Inner=image_stream(pdf, image)))
        return pdf.make_stream(b"/Inner Do", Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources)

    source = write_pdf(
        tmp_path / "a.pdf", f"{matrix.encode().decode()} cm /A Do", A=form if in_form else image
    )
    untouched.unreliable = (Image.fromarray(~figures(source)[0]).getbbox(),)
    (result,) = legibly.deblur_file(source, model=model).pages
    shown = rendered(source)[..., 0] < 128
    shown[:60] = False  # the heading
    assert np.allclose(result.unreliable, [Image.fromarray(shown).getbbox()], atol=2)
    assert result.reason == "some of the text is too blurred to trust"
    with open_document(source) as document:
        assert document.figures(0)[0].pixel_aspect == pytest.approx(1)


@pytest.mark.parametrize("second", ["96 0 0 64 196 600", "96 0 0 64 300 100", "0 -48 32 0 300 148"])
def test_a_picture_that_is_drawn_twice_takes_the_regions_of_both(model, tmp_path, second):
    content = f"q 96 0 0 64 100 600 cm /A Do Q {second} cm /A Do"
    source = write_pdf(tmp_path / "a.pdf", content, A=text_page())
    with open_document(source) as document:
        (figure,) = document.figures(0)
    upper, lower = (0, 20, 96, 38), (0, 40, 96, 58)
    regions = figure.boxes_on_page([upper])[0], figure.boxes_on_page([lower])[1]
    assert regions[0] == (100, 156, 196, 174)
    (new,) = figures(legibly.deblur_file(source, model=model, regions=regions).output)
    (both,) = figures(
        legibly.deblur_file(
            source, tmp_path / "b.pdf", model, regions=figure.boxes_on_page([upper, lower])
        ).output
    )
    assert np.array_equal(new, both)
    assert all((new != figure.pixels)[top:bottom].any() for _, top, _, bottom in (upper, lower))


def test_pages_that_share_a_picture_each_get_their_own_region(model, tmp_path):
    contents = (f"96 0 0 64 100 {bottom} cm /A Do" for bottom in (600, 620, 100))
    source = write_pdf(tmp_path / "a.pdf", *contents, A=text_page())
    output = legibly.deblur_file(source, model=model, regions=[(0, 156, 600, 174)]).output
    for index, rows in enumerate([range(20, 38), range(40, 58)]):
        changed = (figures(output, index)[0] != np.asarray(text_page())).any(axis=1)
        assert changed.any()
        assert set(np.flatnonzero(changed)) <= set(rows)
    assert stored_bytes(output, "A", 2) == stored_bytes(source, "A")


def test_what_a_soft_mask_hides_is_neither_seen_nor_changed(screened, restored, model, tmp_path):
    mask = Image.new("L", (48, 32), 200)
    mask.paste(0, (0, 0, 8, 32))

    def masked(pdf):
        return image_stream(pdf, text_page(), SMask=image_stream(pdf, mask))

    source = write_pdf(tmp_path / "a.pdf", "96 0 0 64 100 600 cm /A Do", A=masked)
    output = legibly.deblur_file(source, model=model).output
    assert restored[0][:, :16].min() == 255
    with pikepdf.open(output) as pdf:
        image = pdf.pages[0].Resources.XObject.A
        new = np.frombuffer(image.read_bytes(), np.uint8).reshape(64, 96)
        assert image.SMask.read_bytes() == mask.tobytes()
    assert np.array_equal(new[:, :16], np.asarray(text_page())[:, :16])
    assert not new[:16, 16:32].any()


def test_cards_that_are_cut_out_by_one_bit_masks_are_figures(tmp_path):
    def card(pdf):
        return image_stream(
            pdf, text_page(), Mask=image_stream(pdf, Image.new("1", (96, 64)), ImageMask=True)
        )

    content = "q 96 0 0 64 100 600 cm /A Do Q q 96 0 0 64 100 300 cm /B Do Q "
    assert len(figures(write_pdf(tmp_path / "a.pdf", content, A=card, B=card))) == 2


@pytest.mark.parametrize(
    "content",
    [
        "15 0 0 15 9 9 cm /Icon Do",
        "96 0 0 64 700 0 cm /A Do",
        "0 0 9 9 re W n 96 0 0 64 50 50 cm /A Do",
        "96 0 0 64 50 50 cm /A Do /Text Do",
        "96 0 0 64 50 50 cm /Lab Do",
    ],
    ids=["tiny", "off the page", "clipped away", "under 1-bit text", "Lab"],
)
def test_some_images_are_not_worth_decoding(tmp_path, caplog, content):
    images = {
        "A": text_page(),
        "Icon": text_page(size=(15, 15)),
        "Text": lambda pdf: image_stream(pdf, text_page("1"), ImageMask=True),
        "Lab": lambda pdf: image_stream(pdf, text_page("RGB"), ColorSpace=[Name.Lab, pikepdf.Dictionary()]),
    }
    assert (figures(write_pdf(tmp_path / "a.pdf", content, **images)), caplog.text) == ([], "")


@pytest.mark.parametrize("height", [9000, 9_000_000], ids=["damaged", "too large"])
def test_a_figure_that_cannot_be_decoded_does_not_fail_its_page(
    screened, restored, model, tmp_path, caplog, height
):
    content = "q 96 0 0 64 9 9 cm /Bad Do Q " + LETTER
    images = {"Letter": letter(), "Bad": lambda pdf: image_stream(pdf, text_page(), Height=height)}
    assert (
        legibly.deblur_file(write_pdf(tmp_path / "a.pdf", content, **images), model=model).verdict
        == "restored"
    )
    assert "A figure on page 1" in caplog.text


def test_a_figure_is_read_beside_the_page_s_own_words(screened, untouched, model, tmp_path):
    untouched.unreliable = (box_of("4711"),)
    cropped = "q 0 575 600 200 re W n " + LETTER + "Q"  # without its last line
    source = write_pdf(tmp_path / "a.pdf", cropped, Letter=letter())
    result = legibly.deblur_file(source, model=model, text=True, searchable=True)
    expected = f"{TITLE}\n{TEXT}".replace("4711", UNREADABLE).rpartition("\n")[0]
    assert result.pages[0].text == expected
    assert tool("pdftotext", result.output, "-").decode().split() == expected.split()
    assert np.allclose(
        middle(poppler_words(result.output)["38.50"]), np.add(middle(box_of("38.50")), (50, 100)), atol=6
    )
    assert difference(rendered(result.output), rendered(source)) == 0


@pytest.mark.parametrize("kind", ["old layer", "no words of its own"])
def test_a_restored_figure_s_text_replaces_what_was_read_from_the_blur(
    screened, untouched, model, tmp_path, kind
):
    untouched.unreliable = (box_of("4711"),)
    with pikepdf.new() as pdf:
        layer, shapes = HEADING + "BT 3 Tr /F 12 Tf 99 600 Td (misread) Tj ET ", "0 0 m 0 1 l S " * 20
        add_page(
            pdf,
            (layer if kind == "old layer" else shapes) + LETTER,
            SHEET,
            Letter=image_stream(pdf, letter()),
        )
        pdf.save(source := tmp_path / "a.pdf")
    (result,) = legibly.deblur_file(source, model=model, text=True).pages
    assert result.text.removeprefix(f"{TITLE}\n") == TEXT.replace("4711", UNREADABLE)
