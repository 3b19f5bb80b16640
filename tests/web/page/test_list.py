"""Adding, following and removing files."""

import io
import threading
import zipfile

import numpy as np

from legibly.jobs import batch
from tests.files.samples import marked, text_page
from tests.web.page.browsing import (
    button,
    downloaded,
    encrypted,
    expect,
    pick,
    ready,
    states,
)
from tests.web.serving import encoded, eventually, pixels

HAND_OVER = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], `${kind}.png`));
  const event = kind === "drop"
    ? new DragEvent(kind, { dataTransfer: data, bubbles: true })
    : new ClipboardEvent(kind, { clipboardData: data, bubbles: true });
  document.body.dispatchEvent(event);
}"""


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
    _, data = downloaded(page, page.get_by_role("link", name="Download the 3 finished").click)
    assert zipfile.ZipFile(io.BytesIO(data)).namelist()[1:] == ["drop.legibly.png", "paste.legibly.png"]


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


def test_a_photo_shows_its_progress_and_cancelling_it_starts_the_next(visit, monkeypatch):
    restore, ended = batch.restore, threading.Event()

    def endless_if_large(image, restorer, settings, progress, aspect):
        while len(image) > 100 and not ended.wait(0.01):
            progress.report(0.4)
        return restore(image)

    monkeypatch.setattr(batch, "restore", endless_if_large)
    page = visit()
    try:
        pick(page, {"large.png": encoded(text_page(size=(200, 200)))})
        states(page, "Deblurring… 40%")
        expect(page.locator("progress")).to_have_js_property("value", 0.4)
        pick(page, {"next.png": encoded()})
        button(page, "Cancel large.png").dblclick()
        states(page, "Cancelled", "Restored")
    finally:
        ended.set()


def test_a_double_click_removes_one_row_and_that_can_be_undone(visit, storage):
    page = visit()
    pick(page, dict.fromkeys(["a.png", "b.png", "c.png"], encoded()))
    states(page, *["Restored"] * 3)
    page.clock.install()
    button(page, "Remove a.png").dblclick()
    expect(page.locator(".name")).to_have_text(["b.png", "c.png"])
    button(page, "Undo").click()
    expect(page.locator(".name")).to_have_text(["a.png", "b.png", "c.png"])
    assert downloaded(page, page.get_by_role("link", name="Download a.png").click)[0] == "a.legibly.png"

    button(page, "Remove b.png").click()
    assert len(list(storage.iterdir())) == 3
    page.clock.fast_forward(10_000)
    eventually(lambda: len(list(storage.iterdir())) == 2)
    expect(button(page, "Undo")).to_have_count(0)


def test_a_long_list_counts_what_needs_attention_and_is_cleared(visit, tmp_path, storage):
    page = visit()
    files = {f"{'Scan of the minutes ' * 4}{number:02}.png": encoded() for number in range(58)}
    pick(page, files | {"broken.png": b"words", "locked.pdf": encrypted(tmp_path)})
    expect(page.locator("#count")).to_have_text("58 of 60 done")
    attention = button(page, "2 need attention")
    expect(attention).to_be_in_viewport()

    start, end = page.locator(".name").first.locator("span").all()
    assert start.evaluate("element => element.scrollWidth > element.clientWidth")
    expect(end).to_contain_text("00.png")
    expect(end).to_be_in_viewport(ratio=1)

    attention.click()
    expect(page.get_by_text("is none of").first).to_be_in_viewport()
    attention.click()
    expect(page.get_by_label("Password").last).to_be_focused()
    button(page, "Clear list").click()
    expect(page.locator(".state")).to_have_count(0)
    button(page, "Undo").click()
    expect(page.locator("#count")).to_have_text("58 of 60 done")
    button(page, "Clear list").click()
    page.reload()  # which ends the time to undo
    ready(page)
    expect(page.locator(".state")).to_have_count(0)
    eventually(lambda: not list(storage.iterdir()))
