"""Doing a file again: options, guesses and regions."""

import numpy as np
import pytest

from legibly.jobs import batch
from legibly.restore import RestoreSettings, Result, Verdict
from tests.files.samples import marked, write_scan
from tests.web.page.browsing import (
    button,
    downloaded,
    drag,
    expect,
    pick,
    place,
    shown,
    states,
)
from tests.web.serving import encoded, eventually, pixels


@pytest.fixture
def hopeless(restored, monkeypatch):
    """A network that trusts none of its page, and draws on it only to guess."""

    def restore(image, restorer, settings, *_):
        drawn, reason = marked(image) if settings.guess else image, "all of the text is too blurred to trust"
        return Result(drawn, Verdict.UNRELIABLE, settings.guess, ((0, 0, 96, 64),), reason)

    monkeypatch.setattr(batch, "restore", restore)


def test_an_option_beside_the_result_applies_to_that_file(visit, settings, storage):
    page = visit()
    pick(page, {"a.png": encoded(), "b.png": encoded()})
    states(page, "Restored", "Restored")
    page.reload()  # the browser no longer has the files
    page.locator(".open").first.click()
    shown(page, "Restored")
    page.click("#zoom-in")
    zoomed = place(page)
    page.locator("#viewer").get_by_label("Make the paper white").check()
    shown(page, "Restored")
    assert settings == [RestoreSettings(), RestoreSettings(), RestoreSettings(clean=True)]
    np.testing.assert_array_equal(place(page), zoomed)
    eventually(lambda: len(list(storage.iterdir())) == 2)
    page.locator(".open").last.click()
    expect(page.locator("#clean")).not_to_be_checked()
    expect(page.locator("#defaults")).to_contain_text("New files get white paper.")


def test_an_option_applies_to_trying_again_and_to_a_running_file(visit, settings, gate):
    page = visit()
    pick(page, {"a.png": encoded()})
    states(page, "Deblurring")
    button(page, "Cancel a.png").click()
    page.check("#clean")
    button(page, "Try again").click()
    gate.let_through(1)
    eventually(lambda: gate.arrived == 2)
    states(page, "Deblurring")
    with page.expect_response(lambda response: response.status == 204):
        page.check("#guess")
    gate.let_through()
    shown(page, "Restored")
    assert settings == [
        RestoreSettings(),
        RestoreSettings(clean=True),
        RestoreSettings(clean=True, guess=True),
    ]


def test_a_result_stays_when_its_redo_is_cancelled_or_fails(visit, gate, monkeypatch):
    page = visit()
    gate.let_through(1)
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    page.check("#clean")
    states(page, "Deblurring")
    button(page, "Cancel a.png").click()
    expect(page.locator("#clean")).not_to_be_checked()
    monkeypatch.setattr(batch, "restore", lambda *_: 1 / 0)
    gate.let_through()
    page.click("#clean")
    expect(page.locator("#toasts")).to_contain_text("The earlier result of a.png stays.")
    assert downloaded(page, page.locator("#download").click)[0] == "a.legibly.png"


def test_a_result_stays_when_its_redo_is_cancelled_elsewhere(visit, client, gate):
    page = visit(client=client)
    gate.let_through(1)
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    with page.expect_response(lambda response: response.status == 202) as redo:
        page.check("#clean")
    client.ask("DELETE", redo.value.headers["location"])
    states(page, "Restored")
    assert downloaded(page, page.locator("#download").click)[0] == "a.legibly.png"


def test_a_hopeless_page_is_said_to_be_unchanged_and_the_guess_is_one_click(visit, hopeless):
    page = visit()
    pick(page, {"a.png": encoded()})
    shown(page, "Unreliable")
    expect(page.locator("#meaning")).to_have_text(
        "All of the text is too blurred to trust. The page was left unchanged."
    )
    expect(page.locator("#divider")).to_be_hidden()
    button(page, "Show the guess").click()
    shown(page, "Guessed")
    expect(page.locator("#divider")).to_be_visible()
    pick(page, {"b.png": encoded()})
    states(page, "Guessed", "Unreliable")  # the click was for that file alone


def test_a_hopeless_page_with_a_sliver_redrawn_is_not_shown_as_two_halves(visit, monkeypatch):
    def restore(image, *_):
        reason = "all of the text is too blurred to trust"
        return Result(marked(image), Verdict.UNRELIABLE, True, ((0, 16, 96, 64),), reason)

    monkeypatch.setattr(batch, "restore", restore)
    page = visit()
    pick(page, {"a.png": encoded()})
    expect(page.locator("#meaning")).to_contain_text("The page was left almost unchanged.")
    expect(page.locator("#divider")).to_be_hidden()


def test_a_guess_is_labelled_tinted_and_named_as_one(visit, hopeless):
    page = visit()
    page.check("#guess")
    pick(page, {"a.png": encoded()})
    shown(page, "Guessed")
    for _ in range(3):
        page.click("#zoom-in")
    expect(page.get_by_text("Tinted text is a guess")).to_be_in_viewport(ratio=1)
    x, y, width, height = place(page, "#stage")
    after = pixels(
        page.screenshot(clip={"x": x + 0.6 * width, "y": y + height / 2, "width": 99, "height": 9})
    )
    assert (after[..., 0].astype(int) - after[..., 2]).min() > 30  # the picture itself is grey
    assert downloaded(page, page.locator("#download").click)[0] == "a.guess.legibly.png"


def test_a_dragged_box_is_restored(visit, settings):
    page = visit()
    pick(page, {"a.png": encoded()})
    shown(page, "Restored")
    button(page, "Restore a part").click()
    x, y, width, _ = place(page)
    pixel = width / 96
    drag(page, (x + 40.5 * pixel, y + 30.5 * pixel), (-30 * pixel, -10 * pixel))
    expect(page.locator("#regions div")).to_be_visible()
    assert settings[1:] == [RestoreSettings(regions=((10, 20, 41, 31),))]
    shown(page, "Restored")
    outline = place(page, "#regions div")
    assert outline[2] == pytest.approx(place(page)[2] * 31 / 96, abs=1)
    assert place(page, "#divider")[0] < outline[0] + outline[2] / 10  # so the part is seen as it is after
    button(page, "Restore everything").click()
    expect(page.locator("#regions div")).to_have_count(0)
    assert settings[2:] == [RestoreSettings()]


def test_a_part_of_one_page_of_a_pdf_is_chosen_with_the_keyboard(visit, settings, tmp_path):
    page = visit()
    pick(page, {"a.pdf": write_scan(tmp_path / "a.pdf", pages=2).read_bytes()})
    shown(page, "Restored")
    for key in "PageDown", *"+++":
        page.keyboard.press(key)
    shown(page, "Restored")
    button(page, "Restore a part").press("Enter")
    page.keyboard.press("Enter")
    states(page, "2 pages: 1 restored, 1 skipped")
    expect(page.locator("#pages")).to_have_value("2 of 2 · Restored")
    ((left, top, right, bottom),) = settings[-1].regions
    assert 0 < left < 48 < right < 96 and 0 < top < 32 < bottom < 64
