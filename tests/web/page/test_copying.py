"""Getting the words and the picture out of the page."""

from contextlib import closing

import numpy as np
import pypdfium2 as pdfium
import pytest

from legibly import reading
from tests.files.samples import difference, marked, text_page
from tests.web.page.browsing import button, downloaded, drag, expect, pick, place, shown
from tests.web.serving import SAMPLE_TEXT, Gate, encoded, eventually, pixels, read_sample

CLIPBOARD_TEXT = "navigator.clipboard.readText()"
CLIPBOARD_IMAGE = """async () => {
  const [item] = await navigator.clipboard.read();
  return [...new Uint8Array(await (await item.getType("image/png")).arrayBuffer())];
}"""


@pytest.fixture
def page(visit):
    page = visit()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    return page


def test_the_text_over_the_picture_is_selected_where_it_stands(page):
    pick(page, {"a.png": encoded()})
    expect(page.locator("#text span")).to_have_text(SAMPLE_TEXT.split())
    page.click("#zoom-in")
    page.click("#fit")
    x, y, width, _ = place(page)
    pixel = width / 96
    last = page.locator("#text span").last
    np.testing.assert_allclose(
        list(last.bounding_box().values()),
        np.multiply((40, 42, 24, 13), pixel) + np.array([x, y, 0, 0]),
        atol=2,
    )
    drag(page, (x + 4.3 * pixel, y + 30 * pixel), (59.4 * pixel, 18 * pixel))
    assert page.evaluate("getSelection().toString()") == SAMPLE_TEXT

    button(page, "Select text").click()
    page.click("#zoom-in")
    x, y, width, height = place(page)
    drag(page, (x + width * 0.7, y + height * 0.48), (-30, 0))  # on a word
    assert place(page)[0] == pytest.approx(x - 30, abs=0.1)


def test_the_picture_does_not_wait_for_the_text_and_both_are_copied(page, monkeypatch):
    monkeypatch.setattr(reading, "read", gate := Gate(read_sample))
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    x, y, width, height = place(page)
    under = "point => document.elementFromPoint(...point).id"
    assert page.evaluate(under, [x + 0.8 * width, y + 0.1 * height]) == "after"  # for a right click
    button(page, "Copy image").click()
    expect(page.locator("#toasts")).to_have_text("Copied the image.")
    copied = pixels(bytes(page.evaluate(CLIPBOARD_IMAGE)))[..., 0]
    assert difference(copied, marked(np.asarray(text_page()))) < 1

    button(page, "Copy text").click()
    gate.let_through()
    expect(page.locator("#toasts")).to_have_text("Copied the text.")
    assert page.evaluate(CLIPBOARD_TEXT) == SAMPLE_TEXT


def test_text_is_copied_over_plain_http_too(page):
    pick(page, {"a.png": encoded()})
    expect(page.locator("#text span")).to_have_count(4)
    page.evaluate("window.kept = navigator.clipboard; delete Navigator.prototype.clipboard")
    button(page, "Copy text").click()
    expect(page.locator("#toasts")).to_have_text("Copied the text.")
    assert page.evaluate("kept.readText()") == SAMPLE_TEXT


def test_a_page_without_text_leaves_the_clipboard_alone(page, monkeypatch):
    monkeypatch.setattr(reading, "read", lambda *_: [])
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    page.evaluate("navigator.clipboard.writeText('mine')")
    button(page, "Copy text").click()
    expect(page.locator("#toasts")).to_have_text("No text was found on this page.")
    assert page.evaluate(CLIPBOARD_TEXT) == "mine"


def test_a_photo_is_downloaded_as_a_searchable_pdf(page, storage):
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    name, data = downloaded(page, button(page, "Searchable PDF").click)
    with closing(pdfium.PdfDocument(data)) as pdf:
        assert (name, pdf[0].get_textpage().get_text_bounded().split()) == (
            "a.legibly.pdf",
            SAMPLE_TEXT.split(),
        )
    eventually(lambda: len(list(storage.iterdir())) == 1)
