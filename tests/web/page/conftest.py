"""The system's Chromium, on a page of a server with the fake network."""

import shutil
from urllib.parse import urlsplit

import pytest

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
]


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser, serve):
    """Open the page in a new profile. It must raise no error, break no policy and ask no other host."""
    faults, contexts = [], []

    def open_page(size=(1100, 700), touch=False, client=None, **limits):
        client = client or serve(**limits)

        def watch(page):
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda line: "Failed to load" in line.text or faults.append(line.text))
            page.on("request", lambda sent: is_own(sent.url) or faults.append(sent))

        def is_own(url):
            return urlsplit(url.removeprefix("blob:")).netloc == client.host

        contexts.append(browser.new_context(viewport={"width": size[0], "height": size[1]}, has_touch=touch))
        contexts[-1].on("page", watch)
        page = contexts[-1].new_page()
        page.goto(client.address)
        page.locator("#limits", has_text="MB").wait_for()
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
