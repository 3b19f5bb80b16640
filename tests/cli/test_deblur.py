"""The real command in a process of its own, with a real network of one layer."""

import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from legibly.cli.results import _notes
from legibly.jobs import FileResult, PageResult
from legibly.network import save
from legibly.restore import Verdict
from tests.files.samples import contents, look, text_page, write_pages
from tests.jobs.fakes import sharpening_model
from tests.reading.pages import LINES, letter, poppler_words

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, limits or file names")


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.safetensors"
    save(sharpening_model(), path)
    return [sys.executable, "-m", "legibly", "deblur", "--model", path]


@pytest.fixture
def deblur(command, tmp_path):
    return lambda *arguments, **options: subprocess.run(
        [*command, *arguments], cwd=tmp_path, capture_output=True, **options
    )


def test_a_folder_gives_json_a_report_a_summary_and_an_exit_code(deblur, tmp_path):
    write_pages(tmp_path / "=in", "a.png", "sub/счёт.tif")
    (tmp_path / "=in/bad.jpg").touch()
    done = deblur("=in", "-o", "out", "--json", "--report", "report.csv")
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(row["page"], row["verdict"]) for row in rows] == [
        (1, "restored"),
        (None, "failed"),
        (1, "restored"),
    ]
    assert contents(tmp_path / "out").keys() == {"a.png", "sub/счёт.tif"}
    assert done.returncode == 1
    assert done.stderr.decode().splitlines()[-2:] == [
        rows[1]["reason"],
        "3 files: 2 pages restored, 1 failed.",
    ]
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["input"] for row in csv.DictReader(file)] == ["'" + row["input"] for row in rows]
    before = contents(tmp_path)
    again = deblur("=in", "-o", "out", "--report", "report.csv")
    assert (again.returncode, contents(tmp_path)) == (1, before)
    assert b"Done in an earlier run: 2 files." in again.stderr


def test_a_folder_in_the_reports_place_is_refused_before_any_work(deblur, tmp_path):
    write_pages(tmp_path, "a.png")
    assert (
        deblur("a.png", "--report", ".", "--overwrite").stderr.strip() == b"Cannot write .: it is a folder."
    )
    assert contents(tmp_path).keys() == {"a.png"}


def test_a_pipe_carries_a_file_in_and_out(deblur, tmp_path):
    page = (write_pages(tmp_path, "a.png") / "a.png").read_bytes()
    piped = deblur("-", input=page, check=True).stdout
    deblur("-", "-o", "b.png", input=page, check=True)
    assert piped == (tmp_path / "b.png").read_bytes() == deblur("a.png", "-o", "-", check=True).stdout
    assert (look(io.BytesIO(piped)) != look(tmp_path / "a.png")).any()
    bad = deblur("-", input=page[:100])
    assert (bad.returncode, bad.stdout) == (1, b"")
    assert bad.stderr.startswith(b"Standard input is damaged")


def test_a_png_needs_no_library_of_another_format(deblur, tmp_path):
    write_pages(tmp_path, "a.png")
    trace = deblur("a.png", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, check=True).stderr.decode()
    imported = {line.rpartition("|")[2].strip() for line in trace.splitlines()}
    assert "imagecodecs" in imported
    assert not imported & {
        "PIL",
        "pikepdf",
        "pypdfium2",
        "pillow_heif",
        "tifffile",
        "rich",
        "cv2",
        "scipy",
        "torch",
    }


@posix
def test_a_file_name_cannot_command_the_terminal(deblur, tmp_path):
    write_pages(tmp_path, "\x1b[2J[red].png")
    assert b"\\x1b[2J[red].png: restored" in deblur(".").stderr
    assert deblur("\x1b[2J.png").stderr == b"\\x1b[2J.png does not exist.\n"


@posix
@pytest.mark.parametrize("suffix", [".png", ".tif", ".pdf"])
def test_a_disk_that_fills_up_leaves_no_half_written_file(deblur, tmp_path, suffix):
    import resource

    folder = write_pages(tmp_path / "in", "small.png")
    Image.effect_noise((900, 900), 40).save(folder / f"large{suffix}")
    done = deblur(
        "in", "-o", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000,) * 2)
    )
    assert done.returncode == 1
    assert f"Cannot write out/large{suffix}: File too large.".encode() in done.stderr
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["small.png"]


@posix
@pytest.mark.parametrize("jobs", ["1", "2"])
@pytest.mark.parametrize(("name", "code"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_stopped_batch_leaves_whole_files_and_can_be_resumed(command, deblur, tmp_path, name, code, jobs):
    # Long lines fill the pipe, so that the batch cannot end before the signal.
    folder = tmp_path / ("in" * 100)
    folder.mkdir()
    page = text_page()
    for index in range(300):
        page.save(folder / f"{index}.png")
    before = contents(folder)
    arguments = [folder, "-o", tmp_path / "out", "--json", "--report", tmp_path / "report.csv"]
    with subprocess.Popen(
        [*command, *arguments, "--jobs", jobs],
        start_new_session=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs ignore it
    ) as process:
        process.stdout.readline()
        # A terminal or a service manager signals the workers too, but `kill -9` hits one process.
        (os.kill if name == "SIGKILL" else os.killpg)(process.pid, getattr(signal, name))
        messages = process.communicate()[1]  # this ends only when the workers have ended too
    assert process.returncode == code
    assert b"Traceback" not in messages
    if name != "SIGKILL":
        assert list(tmp_path.rglob(".*")) == []
    stopped = contents(tmp_path / "out")
    rows = [json.loads(line) for line in deblur(*arguments, "--jobs", "1").stdout.splitlines()]
    assert 0 < sum(row["earlier"] for row in rows) == len(stopped) < 300
    assert len(set(contents(tmp_path / "out").values())) == 1
    assert contents(folder) == before


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["--json", "--report", "report.csv"], ["-o", "-"]])
def test_standard_output_on_a_full_disk_gives_one_sentence(command, tmp_path, arguments):
    write_pages(tmp_path, "a.png")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [*command, "a.png", *arguments], cwd=tmp_path, stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, b"Traceback" in done.stderr) == (1, False)
    assert done.stderr.endswith(b"Cannot write to standard output: No space left on device.\n")


def test_many_unreliable_regions_are_counted_and_not_listed(tmp_path):
    pages = (
        PageResult(page, Verdict.UNRELIABLE, "too blurred to trust", ((1, 2, 3, 4),) * boxes)
        for page, boxes in [(1, 1), (2, 90)]
    )
    assert _notes(FileResult(tmp_path, None, tuple(pages))) == [
        "page 1: too blurred to trust, in (1, 2, 3, 4)",
        "page 2: too blurred to trust, in 90 boxes, which --json lists",
    ]


def test_one_run_gives_text_lines_and_a_larger_searchable_pdf(deblur, tmp_path):
    letter().save(tmp_path / "a.png")
    done = deblur("a.png", "-o", "b.pdf", "--text", "--searchable", "--scale", "2", "--json")
    row = json.loads(done.stdout)
    assert (done.stderr, row["text_file"], [line["text"] for line in row["lines"]]) == (b"", "b.txt", LINES)
    assert row["lines"][0]["box"][:2] == pytest.approx((40, 40), abs=8)
    assert "38.50" in poppler_words(tmp_path / "b.pdf")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--scale", "9"], "whole number from 1 to 4"),
        (["--scheduler", "tcp://127.0.0.1:0", "-o", "-"], "leave out - and --threads"),
        (["--device", "cuda", "--jobs", "2"], "one file at a time"),
        (["--searchable"], "Only a PDF can be searchable"),
        (["--text", "-o", "-"], "name an output with -o"),
        (["--text", "--report", "a.legibly.txt"], "where the text will go"),
    ],
)
def test_options_that_cannot_work_are_refused_at_once(deblur, tmp_path, arguments, message):
    done = deblur(write_pages(tmp_path, "a.png") / "a.png", *arguments, text=True)
    assert (done.returncode, message in done.stderr, list(contents(tmp_path))) == (2, True, ["a.png"])


def test_the_reader_is_not_imported_unless_it_is_asked_for(deblur, tmp_path):
    write_pages(tmp_path, "a.png", "b.pdf")
    imported = deblur(".", env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"}, text=True).stderr
    assert "pikepdf" in imported
    for name in "legibly.reading", "rapidocr", "onnxruntime", "matplotlib", "pypdfium2":
        assert name not in imported
