from itertools import pairwise

import numpy as np
import pikepdf
import pytest
from pikepdf import Name

from legibly.errors import InputError
from legibly.files.image_page import ONE_BIT
from legibly.files.opening import open_document
from legibly.files.pdf.sorting import DIGITAL
from tests.files.samples import add_page, difference, image_stream, marked, rendered, rewrite, text_page

SCAN = "q 96 0 0 64 0 0 cm /Scan Do Q "
FIGURE = "q 73 0 0 49 11 10 cm /Scan Do Q "


def words(count, mode=0):
    return f"BT /F 4 Tf {mode} Tr 2 2 Td ({'word ' * count}) Tj ET "


def scans_of(tmp_path, build):
    with pikepdf.new() as pdf:
        build(pdf)
        pdf.save(tmp_path / "in.pdf")
    return rewrite(tmp_path / "in.pdf", tmp_path / "out.pdf")[0]


@pytest.mark.parametrize(
    "content",
    [
        SCAN,
        SCAN + words(30),
        SCAN + words(500, mode=3),
        words(500) + SCAN,
        "q 30 0 0 20 5 5 cm /Scan Do Q",
        words(30) + "86 0 0 57 5 6 cm /Scan Do",
        words(5) + "20 0 0 58 38 5 cm /Scan Do",
        words(1) + FIGURE,
    ],
    ids=[
        "plain",
        "stamp",
        "OCR over",
        "OCR under",
        "small and alone",
        "shrunk for a stamp",
        "stamped receipt",
        "pasted on a numbered page",
    ],
)
def test_stamps_and_ocr_layers_do_not_make_a_scan_digital(tmp_path, content):
    (seen,) = scans_of(tmp_path, lambda pdf: add_page(pdf, content, Scan=image_stream(pdf, text_page())))
    assert np.array_equal(seen, text_page())


@pytest.mark.parametrize(
    "content",
    [
        "",
        words(9),
        "0 0 m 5 5 l S " * 9,
        SCAN + words(500),
        SCAN + "0 0 m 5 5 l f " * 600,
        words(9) + "30 0 0 20 5 5 cm /Scan Do",
        FIGURE + words(40),
        words(4) + "50 0 0 40 20 10 cm /Scan Do",
    ],
    ids=[
        "blank",
        "text",
        "curves",
        "text on a picture",
        "curves on a picture",
        "text and a logo",
        "figure and caption",
        "slide",
    ],
)
def test_digital_pages_have_no_scans(tmp_path, content):
    assert (
        scans_of(tmp_path, lambda pdf: add_page(pdf, content, Scan=image_stream(pdf, text_page()))) == DIGITAL
    )


def test_one_bit_and_layered_scans_say_so(tmp_path):
    def layered(pdf):
        mask = image_stream(pdf, text_page("1"), ImageMask=True)
        paper, ink = image_stream(pdf, text_page()), image_stream(pdf, text_page(), Mask=mask)
        add_page(pdf, "96 0 0 64 0 0 cm /Paper Do /Ink Do", Paper=paper, Ink=ink)

    assert "layered" in scans_of(tmp_path, layered)
    assert scans_of(tmp_path, lambda pdf: add_page(pdf, Scan=image_stream(pdf, text_page("1")))) == ONE_BIT


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize(
    ("columns", "rows"),
    [([0, 96], [0, 64]), ([0, 96], [0, 10, 20, 63, 64]), ([0, 40, 96], [0, 8, 64])],
    ids=["whole", "strips", "tiles"],
)
def test_strips_and_tiles_are_one_upright_page(tmp_path, rotation, columns, rows):
    def build(pdf):
        content, pieces = "", {}
        for left, right in pairwise(columns):
            for top, bottom in reversed(list(pairwise(rows))):
                pieces[f"P{left}x{top}"] = image_stream(pdf, text_page().crop((left, top, right, bottom)))
                content += f"q {right - left} 0 0 {bottom - top} {left} {64 - bottom} cm /P{left}x{top} Do Q "
        add_page(pdf, content, **pieces).Rotate = rotation

    (seen,) = scans_of(tmp_path, build)
    assert np.array_equal(seen, text_page().rotate(-rotation, expand=True))
    with open_document(tmp_path / "out.pdf") as document:
        assert np.array_equal(document.scans(0)[0].pixels, marked(seen))


def test_a_flipped_scan_inside_a_form_is_seen_as_it_is_displayed(tmp_path):
    def build(pdf):
        resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Scan=image_stream(pdf, text_page())))
        form = pdf.make_stream(b"/Scan Do", Subtype=Name.Form, BBox=[0, 0, 1, 1], Resources=resources)
        form.Matrix = [0, 96, -64, 0, 0, 0]
        add_page(pdf, "-1 0 0 1 0 0 cm /Form Do", (64, 96), Form=form)

    (seen,) = scans_of(tmp_path, build)
    shown = rendered(tmp_path / "in.pdf")[..., 0]
    assert (
        difference(seen, shown)
        < min(difference(other, shown) for other in (seen[::-1], seen[:, ::-1], seen[::-1, ::-1])) / 2
    )


def test_two_cards_on_a_page_are_two_scans_and_boxes_are_in_points(tmp_path):
    def build(pdf):
        cards = {name: image_stream(pdf, text_page()) for name in ("Front", "Back")}
        add_page(pdf, "q 48 0 0 32 10 60 cm /Front Do Q 48 0 0 32 10 10 cm /Back Do", (80, 100), **cards)

    assert len(scans_of(tmp_path, build)) == 2
    with open_document(tmp_path / "in.pdf") as document:
        assert [scan.boxes_on_page([(0, 0, 96, 32)])[0] for scan in document.scans(0)] == [
            (10, 8, 58, 24),
            (10, 58, 58, 74),
        ]


def test_an_oversized_scan_is_refused_from_its_dictionary(tmp_path):
    with pytest.raises(InputError, match="the limit is"):
        scans_of(
            tmp_path,
            lambda pdf: add_page(pdf, Scan=image_stream(pdf, text_page(), Width=20_000, Height=20_000)),
        )
