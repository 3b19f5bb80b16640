"""Which existing reports a resumed run replaces."""

import os
from pathlib import Path

import pytest

from legibly.errors import InputError
from legibly.jobs import FileResult, PageResult, Task
from legibly.jobs.report import csv_report
from legibly.restore import Verdict

REPORT = Path("report.csv")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_report(*names, boxes=1):
    page = PageResult(1, Verdict.UNRELIABLE, "blurred", ((1, 2, 3, 4),) * boxes)
    with csv_report(REPORT, [Task(Path(name), Path("out")) for name in names], overwrite=False) as add:
        for name in names:
            add(FileResult(Path(name), None, (page,)))
    return REPORT.read_bytes()


@pytest.mark.parametrize("name", ["a.png", "=счёт, 1\n.png", "caf\udce9.png"])
def test_the_same_batch_replaces_its_report(name):
    write_report(name, boxes=20_000)
    assert write_report(name).count(b"1 2 3 4") == 1


def test_files_may_have_been_added_and_deleted():
    write_report("a.png", "deleted.png")
    assert b"added.png" in write_report("a.png", "added.png")


def test_line_endings_and_empty_rows_do_not_matter():
    written = write_report("a.png")
    REPORT.write_text(written.decode("utf-8-sig").replace("\r\n", "\n") + "\n,,,,,\n")
    assert write_report("a.png") == written


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data.replace(b"output", b"output,notes"),
        lambda data: data.rstrip() + b",check this one",
        lambda data: data + b"Total,1,,,,\r\n",
        lambda data: data.replace(b"a.png", b"elsewhere.png"),
        lambda data: data + f"{os.curdir},1,sharp,,,\r\n".encode(),
        lambda data: data.decode().encode("utf-16"),
        lambda data: b"",
    ],
    ids=["a column", "a note", "a row", "another batch", "a larger batch", "saved anew", "empty"],
)
def test_any_other_file_is_left_alone(edit):
    REPORT.write_bytes(edited := edit(write_report("a.png")))
    with pytest.raises(InputError, match="Name another, or delete it"):
        write_report("a.png")
    assert REPORT.read_bytes() == edited
