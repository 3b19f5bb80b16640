"""What a user does on the page, and sees there."""

import numpy as np
import pikepdf
import pytest

from tests.files.samples import write_scan
from tests.web.serving import PATIENCE

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=PATIENCE * 1000)

PASSWORD = "ключ"


def payloads(files):
    return [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]


def pick(page, files):
    page.set_input_files("#picker", payloads(files))


def encrypted(folder):
    encryption = pikepdf.Encryption(user=PASSWORD, owner="o")
    return write_scan(folder / "encrypted.pdf", encryption=encryption).read_bytes()


def ready(page):
    expect(page.locator("#limits")).to_contain_text("MB")


def shown(page, verdict):
    expect(page.locator("#verdict")).to_have_text(verdict)
    expect(page.locator("#redoing")).to_be_hidden()
    expect(page.locator("#notice")).to_be_hidden()


def states(page, *texts):
    expect(page.locator(".state")).to_contain_text(list(texts))
    expect(page.locator(".state")).to_have_count(len(texts))


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def place(page, selector="#before"):
    return np.array(list(page.locator(selector).bounding_box().values()))  # x, y, width, height


def drag(page, start, by):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*np.add(start, by), steps=2)
    page.mouse.up()


def downloaded(page, action):
    with page.expect_download() as download:
        action()
    return download.value.suggested_filename, download.value.path().read_bytes()


def return_to_tab(page):
    """Which makes the page ask after its results at once."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
