"""Two runs that work on one folder at the same time."""

import pytest

from legibly.jobs import Options, batch, plan, run
from legibly.jobs.ledger import LEDGER, Ledger, append_entry
from tests.files.samples import contents, write_pages
from tests.web.conftest import reader

__all__ = ["reader"]
pytestmark = pytest.mark.usefixtures("restored", "reader")

NAMES = "a.png", "b.bmp", "blank.png", "c.pdf", "d.gif"


def interrupt_first_page(monkeypatch, action):
    restore, pending = batch.restore, [action]

    def restore_after_action(*arguments):
        if pending:
            pending.pop()()
        return restore(*arguments)

    monkeypatch.setattr(batch, "restore", restore_after_action)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize("first", NAMES[:3])
def test_what_the_other_run_finishes_is_no_failure(tmp_path, model, monkeypatch, first, text):
    folder = write_pages(tmp_path / "in", *NAMES[NAMES.index(first) :])
    tasks, options = plan([folder], tmp_path / "out").tasks, Options(text=text)
    list(run(tasks[-1:], model, options))  # so that there is a ledger to go stale
    tasks.insert(0, tasks.pop())
    finished = {}

    def overtake():
        assert not any(result.error for result in run(tasks, model, options))
        finished.update(contents(tmp_path / "out"))

    interrupt_first_page(monkeypatch, overtake)
    assert [result.error for result in run(tasks, model, options)] == [None] * len(tasks)
    assert contents(tmp_path / "out") == finished
    assert [path.name for path in (tmp_path / "out").glob(".*")] == [LEDGER]


def test_another_file_that_appears_meanwhile_is_kept_and_reported(tmp_path, model, monkeypatch):
    (task,) = plan([write_pages(tmp_path, "blank.png")]).tasks
    interrupt_first_page(monkeypatch, lambda: task.output.write_text("mine"))
    (result,) = run([task], model, Options())
    assert ("has appeared meanwhile" in str(result.error), task.output.read_text()) == (True, "mine")


def test_a_ledger_line_that_was_read_half_written_is_read_again(tmp_path):
    append_entry(tmp_path / "a", "digest", {})
    append_entry(tmp_path / "b", "digest", {})
    whole, ledger = (tmp_path / LEDGER).read_bytes(), Ledger(tmp_path)
    (tmp_path / LEDGER).write_bytes(whole[:-9])
    assert [list(ledger.entries_for(tmp_path / name)) for name in "ab"] == [["digest"], []]
    (tmp_path / LEDGER).write_bytes(whole)
    assert [list(ledger.entries_for(tmp_path / name)) for name in "ab"] == [["digest"], ["digest"]]
