"""The keys, and where the focus is."""

import numpy as np
import pytest
from PIL import Image

from tests.files.samples import text_page
from tests.web.page.browsing import (
    PASSWORD,
    downloaded,
    encrypted,
    expect,
    payloads,
    pick,
    place,
    shown,
)
from tests.web.serving import encoded


def test_everything_works_by_keyboard(visit):
    page = visit()

    def tab_to(selector):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        pytest.fail(f"Tab never reaches {selector}")

    with page.expect_file_chooser() as chooser:
        tab_to("#choose")
        page.keyboard.press("Enter")
    pages = text_page(), Image.new("L", (96, 64), 255), Image.new("L", (96, 64))
    chooser.value.set_files(payloads({"a.tif": encoded(*pages, format="TIFF")}))
    expect(page.locator(".state")).to_have_text("3 pages: 1 restored, 1 already sharp, 1 unreliable")
    tab_to("#download")
    assert downloaded(page, lambda: page.keyboard.press("Enter"))[0] == "a.legibly.tif"

    tab_to("#stage")
    page.keyboard.press("PageDown")
    shown(page, "Already sharp")
    fitted = place(page)
    for key in "+", "+", "ArrowRight":
        page.keyboard.press(key)
    assert place(page)[2] == pytest.approx(fitted[2] * 2.25, abs=0.1)
    assert place(page)[0] + place(page)[2] / 2 == pytest.approx(fitted[0] + fitted[2] / 2 - 60, abs=0.1)
    page.keyboard.press("0")
    np.testing.assert_array_equal(place(page), fitted)

    page.keyboard.press("PageUp")
    shown(page, "Restored")
    tab_to("#split")
    divider = place(page, "#divider")[0]
    page.keyboard.press("ArrowLeft")
    assert place(page, "#divider")[0] < divider
    tab_to("#next")
    page.keyboard.press("Enter")
    page.keyboard.press("Enter")
    shown(page, "Unreliable")
    tab_to(".dismiss")
    page.keyboard.press("Enter")
    expect(page.locator("#choose")).to_be_focused()
    expect(page.locator("#viewer")).to_be_hidden()


def test_the_focus_follows_a_mistyped_password_and_an_opened_file(visit, tmp_path):
    page = visit()
    pick(page, {"a.pdf": encrypted(tmp_path)})
    field = page.get_by_label("Password")
    for typed in "mistyped", PASSWORD:
        expect(field).to_be_focused()
        page.keyboard.insert_text(typed)
        page.keyboard.press("Enter")
    shown(page, "Restored")
    expect(page.locator("#stage")).to_be_focused()

    pick(page, {"b.png": encoded()})
    page.locator(".open").last.click()
    shown(page, "Restored")
    divider = place(page, "#divider")[0]
    page.keyboard.press("ArrowRight")
    assert place(page, "#divider")[0] > divider
    page.keyboard.press("+")
    left = place(page)[0]
    page.keyboard.press("ArrowRight")
    assert place(page)[0] == pytest.approx(left - 60, abs=0.1)
