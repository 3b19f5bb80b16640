"""Comparing before and after."""

import io

import numpy as np
import pikepdf
import pytest
from PIL import Image

from legibly.jobs import batch
from legibly.restore import Result, Verdict
from tests.files.samples import add_page, image_stream, text_page
from tests.files.test_signatures import SIGNED
from tests.web.page.browsing import (
    button,
    drag,
    expect,
    pick,
    place,
    shown,
    states,
)
from tests.web.serving import encoded, eventually, pixels


def test_the_slider_reveals_and_both_sides_move_together(visit):
    page = visit()
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    page.click("#select-text")  # or a drag on a word would select it
    x, y, width, height = fitted = place(page)
    spot = {"x": x + width / 6, "y": y + height / 8, "width": 1, "height": 1}  # in the fake network's mark
    assert pixels(page.screenshot(clip=spot))[0, 0, 0] > 200

    drag(page, (x + width / 2, y + height / 2), (-width * 0.45, 0))
    assert pixels(page.screenshot(clip=spot))[0, 0, 0] < 30
    np.testing.assert_array_equal(place(page), fitted)

    pointer = np.array([x + width * 0.6, y + height * 0.45]).round()
    page.mouse.move(*pointer)
    page.mouse.wheel(0, -150)
    eventually(lambda: place(page)[2] > width)
    zoomed = place(page)
    under = [(pointer - box[:2]) / box[2:] for box in (fitted, zoomed)]
    np.testing.assert_allclose(*under, atol=0.005)
    drag(page, pointer, (30, -20))
    np.testing.assert_allclose(place(page) - zoomed, (30, -20, 0, 0), atol=0.1)
    np.testing.assert_array_equal(place(page, "#after"), place(page))


def test_unreliable_regions_are_outlined_where_they_are(visit, monkeypatch):
    box = 24, 16, 72, 32
    monkeypatch.setattr(batch, "restore", lambda given, *_: Result(given, Verdict.UNRELIABLE, False, (box,)))
    with pikepdf.new() as pdf:  # a scan of two pixels a point
        add_page(pdf, "q 48 0 0 32 0 0 cm /Scan Do Q", (48, 32), Scan=image_stream(pdf, text_page()))
        pdf.save(scan := io.BytesIO())
    page = visit()
    for name, data in ("a.png", encoded()), ("a.pdf", scan.getvalue()):
        pick(page, {name: data})
        page.locator(".open").last.click()
        expect(page.locator("#title")).to_have_text(name)
        shown(page, "Unreliable")
        page.click("#zoom-in")
        x, y, width, height = place(page)
        expected = x + width / 4, y + height / 4, width / 2, height / 4
        np.testing.assert_allclose(place(page, "#boxes div"), expected, atol=1)


def test_zooming_near_an_edge_keeps_the_word_under_the_pointer(visit):
    page = visit()
    pick(page, {"tall.png": encoded(text_page(size=(96, 160)))})
    shown(page, "Restored")
    fitted = place(page)
    pointer = (fitted[:2] + fitted[2:] * (0.04, 0.96)).round()
    page.mouse.move(*pointer)
    for _ in range(3):
        width = place(page)[2]
        page.mouse.wheel(0, -150)
        eventually(lambda width=width: place(page)[2] > width)
    zoomed = place(page)
    np.testing.assert_allclose(zoomed[:2] + zoomed[2:] * (pointer - fitted[:2]) / fitted[2:], pointer, atol=1)


def test_the_dividers_line_is_dragged_and_the_next_file_has_it_in_the_middle(visit):
    page = visit()
    pick(page, {"a.png": encoded(), "b.png": encoded()})
    states(page, "Restored", "Restored")
    shown(page, "Restored")
    x, y, width, _ = middle = place(page, "#divider")
    drag(page, (x + width / 2, y + 80), (200, 0))
    assert place(page, "#divider")[0] == pytest.approx(x + 200, abs=1)
    page.locator(".open[aria-current=false], .open:not([aria-current])").click()
    shown(page, "Restored")
    np.testing.assert_allclose(place(page, "#divider"), middle, atol=0.1)


def test_the_view_stays_while_another_file_finishes(visit):
    page = visit()
    pick(page, {"a.tif": encoded(text_page(), Image.new("L", (96, 64), 255), format="TIFF")})
    shown(page, "Restored")
    page.click("#next")
    shown(page, "Already sharp")
    page.click("#zoom-in")
    before = place(page)
    pick(page, {"b.png": encoded()})
    states(page, "2 pages", "Restored")
    expect(page.locator("#title")).to_have_text("a.tif")
    shown(page, "Already sharp")
    np.testing.assert_array_equal(place(page), before)
    button(page, "Show").click()
    expect(page.locator("#title")).to_have_text("b.png")


def test_a_content_signature_that_was_left_out_is_told(visit):
    page = visit()
    pick(page, {"<b>.webp": SIGNED["a.webp"](), "plain.png": encoded()})
    page.locator(".open").first.click()
    expect(page.locator("#warnings")).to_contain_text("Left out the content signature of '<b>.webp'")
    page.locator(".open").last.click()
    expect(page.locator("#warnings")).to_be_hidden()
