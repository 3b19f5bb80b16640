"""The page's main paths in Firefox. The tests in `page` go through all of them in Chromium."""

import shutil

import numpy as np
import pikepdf
import pytest

from legibly.restore import RestoreSettings
from tests.files.samples import marked, text_page, write_pages, write_scan
from tests.web.firefox import ENTER, launch
from tests.web.serving import SAMPLE_TEXT, eventually, pixels


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    websocket = pytest.importorskip("websocket", reason="needs websocket-client")
    if not (program := shutil.which("firefox-esr")):
        pytest.skip("needs firefox-esr")
    with launch(program, tmp_path_factory.mktemp("firefox"), websocket.create_connection) as firefox:
        yield firefox


@pytest.fixture
def tab(firefox, client, tmp_path):
    """The page with the result of a.png open."""
    firefox.errors.clear()
    firefox.open(client.address)
    firefox.pick(write_pages(tmp_path, "a.png") / "a.png")
    firefox.expect("#text span", "Invoice ", "4711", "<b>Total</b> ", "due")
    yield firefox
    firefox.evaluate("localStorage.clear() ?? null")  # the next server may get the same port
    assert not firefox.errors


def test_a_result_is_downloaded_and_its_text_selected_and_copied(tab):
    x, y, width, _ = tab.place("#before")
    pixel = width / 96
    tab.drag((x + 4.4 * pixel, y + 30 * pixel), (x + 63.6 * pixel, y + 48 * pixel))
    assert tab.evaluate("getSelection().toString()") == SAMPLE_TEXT
    for what in "text", "image":
        tab.click(f"#copy-{what}")
        tab.expect("#toasts span", f"Copied the {what}.")
    tab.click("#download")
    saved = tab.downloads / "a.legibly.png"
    eventually(lambda: saved.exists() and saved.stat().st_size)
    np.testing.assert_array_equal(pixels(saved.read_bytes()), marked(np.asarray(text_page())))


def test_the_divider_is_dragged_and_zooming_keeps_its_place(tab):
    x, y, width, _ = tab.place("#divider")
    tab.drag((x + width / 2, y + 80), (x + width / 2 + 200, y + 80))
    assert tab.place("#divider")[0] == pytest.approx(x + 200, abs=1)
    fitted = np.array(tab.place("#before"))
    pointer = (fitted[:2] + 0.05 * fitted[2:]).round().astype(int)
    tab.scroll(*pointer.tolist(), -150)
    eventually(lambda: tab.place("#before")[2] > fitted[2])
    zoomed = np.array(tab.place("#before"))
    np.testing.assert_allclose(zoomed[:2] + zoomed[2:] * (pointer - fitted[:2]) / fitted[2:], pointer, atol=1)


def test_an_option_and_a_dragged_box_apply_to_the_open_file(tab, settings):
    tab.click("#clean")
    eventually(lambda: settings)
    tab.expect(".state, #notice", "Restored", "")
    tab.click("#choose-region")
    x, y, width, _ = tab.place("#before")
    tab.drag(
        *((x + across * width / 96, y + down * width / 96) for across, down in [(10.5, 20.5), (40.5, 30.5)])
    )
    tab.expect("#regions div", "")
    assert settings == [RestoreSettings(clean=True), RestoreSettings(clean=True, regions=((10, 20, 41, 31),))]


def test_a_password_is_typed_after_a_reload_and_a_removal_is_undone(tab, client, tmp_path):
    tab.pick(write_scan(tmp_path / "b.pdf", encryption=pikepdf.Encryption(user="key", owner="o")))
    tab.expect(".state", "Restored", "b.pdf is encrypted.")
    tab.open(client.address)
    tab.expect(".state", "Restored", "b.pdf is encrypted.")
    tab.click("#attention")
    for typed in "kye", "key":
        eventually(lambda: tab.evaluate("document.activeElement.type") == "password")
        tab.type(typed + ENTER)
    tab.expect(".state", "Restored", "Restored")
    tab.click(".dismiss", times=2)
    tab.expect(".name", "b.pdf")
    tab.click("#toasts p:last-child button")
    tab.expect(".name", "a.png", "b.pdf")
