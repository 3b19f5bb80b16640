"""Nothing is lost to a reload, a closed tab or a broken connection, and nothing goes unannounced."""

import time
from types import SimpleNamespace

import pytest

from legibly.restore import RestoreSettings
from legibly.web import job
from tests.web.page.browsing import (
    PASSWORD,
    button,
    downloaded,
    encrypted,
    expect,
    pick,
    ready,
    return_to_tab,
    shown,
    states,
)
from tests.web.serving import encoded, eventually


def test_the_list_and_options_are_back_after_a_reload_and_in_a_new_tab(visit, settings, tmp_path):
    page = visit()
    page.check("#clean")
    pick(page, {"a.png": encoded(), "locked.pdf": encrypted(tmp_path), "broken.png": b"words"})
    states(page, "Restored", "is encrypted", "is none of")
    page.reload()
    states(page, "Restored", "is encrypted", "is none of")
    context, address = page.context, page.url
    page.close()
    (page := context.new_page()).goto(address)
    shown(page, "Restored")
    expect(page.locator("#clean")).to_be_checked()
    page.get_by_label("Password").nth(1).fill(PASSWORD)
    page.keyboard.press("Enter")
    states(page, "Restored", "Restored", "is none of")
    assert settings == [RestoreSettings(clean=True)] * 2
    assert PASSWORD not in page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")

    page.reload()
    page.locator(".open").nth(1).click()
    page.uncheck("#clean")  # the server still has the password
    shown(page, "Restored")
    assert settings[2:] == [RestoreSettings()]


def test_a_reload_goes_on_with_running_files_and_asks_for_those_not_sent(visit, gate):
    page = visit()
    page.on("dialog", lambda dialog: dialog.accept())
    pick(page, dict.fromkeys(["a.png", "b.png", "c.png"], encoded()))
    expect(page.locator(".state", has_text="Deblurring")).to_have_count(1)
    expect(page.locator(".state", has_text="Sending")).to_have_count(0)
    page.reload()
    gate.let_through()
    states(page, "Restored", "Restored", "Add it again.")
    pick(page, {"c.png": encoded()})
    states(page, *["Restored"] * 3)


def test_tabs_share_a_list_and_another_browser_has_its_own(visit, client):
    page = visit(client=client)
    (tab := page.context.new_page()).goto(page.url)
    ready(tab)
    pick(page, {"a.png": encoded()})
    states(tab, "Restored")
    pick(tab, {"b.png": encoded()})
    states(page, "Restored", "Restored")
    button(tab, "Remove a.png").click()
    expect(page.locator(".name")).to_have_text(["b.png"])
    assert visit(client=client).locator(".name").count() == 0


def test_work_goes_on_by_itself_after_being_offline(visit, gate):
    page = visit()
    pick(page, {"a.png": encoded()})
    states(page, "Deblurring")
    page.context.set_offline(True)
    pick(page, {"b.png": encoded(), "c.png": encoded()})
    expect(page.locator("#offline")).to_be_visible()
    gate.let_through()
    page.context.set_offline(False)
    states(page, *["Restored"] * 3)
    expect(page.locator("#offline")).to_be_hidden()
    assert gate.arrived == 3


def test_nothing_expires_until_the_batch_has_ended(visit, serve, gate):
    page = visit(client=(client := serve(keep_minutes=0.001)))
    pick(page, {"a.png": encoded()})
    states(page, "Deblurring")
    other = client.submit(encoded())
    with page.expect_response(lambda response: response.status == 202):
        pick(page, {"b.png": encoded()})
    gate.let_through(2)
    eventually(lambda: client.get(other).status == 404)  # though it ended after a.png
    assert downloaded(page, page.get_by_role("link", name="Download a.png").click)[0] == "a.legibly.png"
    gate.let_through()
    eventually(lambda: return_to_tab(page) or page.locator(".state", has_text="it expired").count() == 2)
    expect(page.locator("#viewer")).to_be_hidden()


def test_the_page_warns_before_expiry_and_can_put_it_off(visit, monkeypatch):
    page = visit()
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    expect(page.locator("#expiry")).to_be_hidden()
    monkeypatch.setattr(job, "time", SimpleNamespace(monotonic=lambda: time.monotonic() + 56 * 60))
    return_to_tab(page)
    expect(page.locator("#expiry")).to_contain_text("The results will be deleted in")
    expect(page).to_have_title("Download soon · Legibly")
    button(page, "Keep them longer").click()
    expect(page.locator("#expiry")).to_be_hidden()


@pytest.mark.parametrize("link", ["#download", "#download-all"])
def test_a_download_after_a_restart_gets_a_message(visit, serve, link):
    page = visit(client=(client := serve()))
    pick(page, {"a.png": encoded(), "b.png": encoded()})
    states(page, "Restored", "Restored")
    shown(page, "Restored")
    page.evaluate(
        "for (let timer = setTimeout(() => {}); timer; timer--) clearInterval(timer)"
    )  # it would notice first
    client.stop()
    page.click(link)
    expect(page.locator("#toasts")).to_contain_text("Cannot download. Legibly does not answer.")
    serve(port=client.port)
    page.click(link)
    expect(page.locator("#toasts")).to_contain_text("Legibly was restarted.")
    button(page, "Try again").first.click()
    states(page, "Restored", "Legibly was restarted.")
