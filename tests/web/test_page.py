"""The page in a real browser."""

import io
import shutil
import zipfile
from urllib.parse import urlsplit

import numpy as np
import pikepdf
import pytest
from PIL import Image

from legibly.jobs import batch
from legibly.restore import Result, Verdict
from tests.files.samples import add_page, image_stream, marked, text_page, write_scan
from tests.web.serving import PATIENCE, encoded, eventually, pixels

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=PATIENCE * 1000)

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
]
HAND_OVER = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], `${kind}.png`));
  const event = kind === "drop"
    ? new DragEvent(kind, { dataTransfer: data, bubbles: true })
    : new ClipboardEvent(kind, { clipboardData: data, bubbles: true });
  document.body.dispatchEvent(event);
}"""


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def visit(browser, serve):
    """Open a new server's page. It must raise no error, break no policy and ask no other host."""
    faults, contexts = [], []

    def open_page(size=(1100, 700), touch=False, **limits):
        client = serve(**limits)
        contexts.append(browser.new_context(viewport={"width": size[0], "height": size[1]}, has_touch=touch))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
        page.on(
            "request",
            lambda sent: (
                urlsplit(sent.url.removeprefix("blob:")).netloc == client.host or faults.append(sent)
            ),
        )
        page.goto(client.address)
        expect(page.locator("#limits")).to_contain_text("MB")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


def payloads(files):
    return [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]


def pick(page, files):
    page.set_input_files("#picker", payloads(files))


def shown(page, verdict):
    expect(page.locator("#verdict")).to_have_text(verdict)
    expect(page.locator("#notice")).to_be_hidden()


def place(page, selector="#before"):
    return np.array(list(page.locator(selector).bounding_box().values()))  # x, y, width, height


def downloaded(page, action):
    with page.expect_download() as download:
        action()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_files_are_picked_dropped_and_pasted_and_come_back(visit):
    page, name = visit(), "<img src=x onerror=console.log(1)>.png"
    pick(page, {name: encoded(), "notes.png": b"words"})
    for kind in "drop", "paste":
        page.evaluate(HAND_OVER, [kind, list(encoded())])
    expect(page.locator(".name")).to_have_text([name, "notes.png", "drop.png", "paste.png"])
    expect(page.locator(".state")).to_contain_text(["Restored", "is none of", "Restored", "Restored"])
    page.locator(".open").first.click()
    expect(page.locator("#title")).to_have_text(name)

    saved_as, data = downloaded(page, page.get_by_role("link", name="Download drop.png").click)
    assert saved_as == "drop.legibly.png"
    np.testing.assert_array_equal(pixels(data), marked(np.asarray(text_page())))
    page.reload()
    _, data = downloaded(page, page.get_by_role("link", name="Download all 3").click)
    assert zipfile.ZipFile(io.BytesIO(data)).namelist()[1:] == ["drop.legibly.png", "paste.legibly.png"]


def test_the_slider_reveals_and_both_sides_move_together(visit):
    page = visit()
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    x, y, width, height = fitted = place(page)
    spot = {"x": x + width / 6, "y": y + height / 8, "width": 1, "height": 1}  # in the fake network's mark
    assert pixels(page.screenshot(clip=spot))[0, 0, 0] > 200

    def drag(start, by):
        page.mouse.move(*start)
        page.mouse.down()
        page.mouse.move(*np.add(start, by))
        page.mouse.up()

    drag((x + width / 2, y + height / 2), (-width * 0.45, 0))
    assert pixels(page.screenshot(clip=spot))[0, 0, 0] < 30
    np.testing.assert_array_equal(place(page), fitted)

    pointer = np.array([x + width * 0.6, y + height * 0.45]).round()
    page.mouse.move(*pointer)
    page.mouse.wheel(0, -150)
    eventually(lambda: place(page)[2] > width)
    zoomed = place(page)
    under = [(pointer - box[:2]) / box[2:] for box in (fitted, zoomed)]
    np.testing.assert_allclose(*under, atol=0.005)
    drag(pointer, (30, -20))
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
        expect(page.locator("#title")).to_have_text(name)
        shown(page, "Unreliable")
        page.click("#zoom-in")
        x, y, width, height = place(page)
        expected = x + width / 4, y + height / 4, width / 2, height / 4
        np.testing.assert_allclose(place(page, "#boxes div"), expected, atol=1)


def test_everything_works_by_keyboard(visit):
    page = visit()

    def tab_to(selector):
        for _ in range(20):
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

    tab_to("#split")
    divider = place(page, "#divider")[0]
    page.keyboard.press("ArrowLeft")
    assert place(page, "#divider")[0] < divider
    tab_to("#next")
    page.keyboard.press("Enter")
    shown(page, "Unreliable")
    tab_to(".dismiss")
    page.keyboard.press("Enter")
    expect(page.locator("#choose")).to_be_focused()
    expect(page.locator("#viewer")).to_be_hidden()


def test_progress_shows_and_work_is_cancelled_and_tried_again(visit, gate, storage):
    page = visit()
    pick(page, {"a.tif": encoded(*[text_page()] * 4, format="TIFF")})
    gate.let_through(1)
    expect(page.locator(".state")).to_have_text("Page 2 of 4…")
    expect(page.locator("progress")).to_have_js_property("value", 0.25)
    with page.expect_response(lambda response: response.status == 204):
        page.get_by_role("button", name="Cancel a.tif").click()
    expect(page.locator(".state")).to_have_text("Cancelled")
    assert not list(storage.iterdir())
    gate.let_through()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".state")).to_have_text("4 pages restored")


def test_more_files_than_the_queue_holds_all_get_done(visit):
    page = visit(unfinished_jobs=2, upload_megabytes=1)
    pick(page, {f"{number}.png": encoded() for number in range(6)} | {"large.png": bytes(10**6 + 1)})
    expect(page.locator(".state")).to_have_text(["Restored"] * 6 + ["It is larger than the limit of 1 MB."])


def test_a_password_is_asked_for_and_expiry_is_shown(visit, tmp_path):
    page = visit(keep_minutes=1)
    page.clock.install()
    pdf = write_scan(tmp_path / "a.pdf", encryption=pikepdf.Encryption(user="ключ", owner="o"))
    pick(page, {"a.pdf": pdf.read_bytes()})
    page.get_by_label("Password").fill("ключ")
    page.keyboard.press("Enter")
    shown(page, "Restored")
    page.clock.fast_forward(61_000)
    expect(page.locator(".state")).to_have_text("Expired, and deleted")
    expect(page.locator("#viewer")).to_be_hidden()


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
