"""Phones and narrow windows."""

import pytest

from tests.files.samples import text_page
from tests.web.page.browsing import expect, pick, place, shown, states
from tests.web.serving import encoded, eventually

PAGE_NUMBER_WIDTH = """() => {
  const canvas = document.createElement("canvas").getContext("2d");
  canvas.font = getComputedStyle(document.getElementById("pages")).font;
  return canvas.measureText("12 of 12…").width;
}"""


def test_a_phone_with_the_token_fits_everything_and_pinches(visit):
    page = visit((320, 640), touch=True, host="127.0.0.2")
    assert "token" not in page.url
    pick(page, {"long" * 40 + ".tif": encoded(text_page(), text_page(), format="TIFF")})
    shown(page, "Restored")
    assert page.evaluate("document.documentElement.scrollWidth") == 320

    page.locator("#stage").scroll_into_view_if_needed()
    x, y, width, height = place(page)
    session = page.context.new_cdp_session(page)
    for kind, apart in ("touchStart", 40), ("touchMove", 80):
        points = [{"x": x + width / 2 + side * apart, "y": y + height / 2} for side in (-1, 1)]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    eventually(lambda: place(page)[2] == pytest.approx(2 * width, abs=1))


@pytest.mark.parametrize("size", [(360, 640), (810, 600), (900, 700), (1000, 600)], ids=str)
def test_the_result_and_its_controls_are_in_view(visit, size):
    page = visit(size)
    pick(page, {"long" * 20 + ".tif": encoded(*[text_page()] * 12, format="TIFF")})
    shown(page, "Restored")
    pick(page, {f"{number}.png": encoded() for number in range(5)})
    expect(page.locator("#count")).to_have_text("6 of 6 done")
    page.select_option("#pages", index=11)
    shown(page, "Restored")
    for control in page.locator("#stage, #viewer .bar :is(button, a, select, input):visible").all():
        expect(control).to_be_in_viewport(ratio=0.99)
    assert page.evaluate("document.documentElement.scrollWidth") == size[0]
    assert place(page, "#pages")[2] > page.evaluate(PAGE_NUMBER_WIDTH) + 24  # and the arrow


def test_a_swipe_or_the_wheel_on_the_picture_scrolls_the_window(visit):
    page = visit((360, 640), touch=True)
    pick(page, {f"{number}.png": encoded() for number in range(4)})
    states(page, *["Restored"] * 4)
    shown(page, "Restored")
    x, y, _, height = place(page, "#stage")
    page.mouse.move(x + 40, y + height - 20)
    page.mouse.wheel(0, 30)
    eventually(lambda: page.evaluate("scrollY") == 30)
    session = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 4]):
        points = [{"x": x + 40, "y": y + height - 50 - 30 * step}]
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    eventually(lambda: page.evaluate("scrollY") > 80)
