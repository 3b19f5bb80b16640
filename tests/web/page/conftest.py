"""Real browsers, as the system has them."""

import shutil
from functools import cache
from urllib.parse import urlsplit

import pytest

from legibly.jobs import batch

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.*",
]


@pytest.fixture(scope="session")
def launch():
    """Gives the browser of a name. Each starts once."""
    playwright = pytest.importorskip("playwright.sync_api")

    def find(*programs):
        return next(filter(None, map(shutil.which, programs)), None) or pytest.skip(f"needs {programs[0]}")

    @cache
    def browser(name):
        if name == "chromium":
            program = find("chromium", "chromium-browser")
            return driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        # This channel speaks WebDriver BiDi, so it needs no Firefox of Playwright's own.
        program, offline = find("firefox-esr", "firefox"), {"network.dns.disabled": True}
        return driver.firefox.launch(
            channel="moz-firefox", executable_path=program, firefox_user_prefs=offline
        )

    with playwright.sync_playwright() as driver:
        yield browser


@pytest.fixture
def browser_name():
    return "chromium"


@pytest.fixture
def visit(launch, browser_name, serve):
    """Open a server's page in a new profile. It must raise no error, break no policy and ask no other host."""
    browser, faults, contexts = launch(browser_name), [], []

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


@pytest.fixture
def settings(restored, monkeypatch):
    """The settings with which each page reached the fake network."""
    seen, restore = [], batch.restore
    monkeypatch.setattr(batch, "restore", lambda *given: seen.append(given[2]) or restore(*given))
    return seen
