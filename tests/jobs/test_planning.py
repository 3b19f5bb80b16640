import os
import stat
from types import SimpleNamespace

import pytest

from legibly.errors import InputError
from legibly.jobs import Options, plan, run
from tests.files.samples import write_pages


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report_status(monkeypatch, changes):
    """Make the system report `changes(path)` in each file's status."""

    def patched(original):
        def stat(path, **options):
            status = original(path, **options)
            fields = {name: getattr(status, name) for name in dir(status) if name.startswith("st_")}
            return SimpleNamespace(**fields | changes(path))

        return stat

    for name in "stat", "lstat":
        monkeypatch.setattr(os, name, patched(getattr(os, name)))


@pytest.fixture(params=[None, 0, 7], ids=["own inodes", "inode 0", "one inode"])
def any_drive(request, monkeypatch):
    if request.param is not None:
        report_status(monkeypatch, lambda path: {"st_ino": request.param})


def outputs(*arguments):
    return {task.input.as_posix(): task.output.as_posix() for task in plan(*arguments).tasks}


def test_a_folder_is_mirrored_without_hidden_and_foreign_files(tmp_path):
    names = ["100% [draft] {0}.PNG", "deep/er/счёт 請求書.Jpeg"]
    write_pages(tmp_path / "in", *names, "._a.png", ".thumbs/a.png", "notes.txt")
    assert outputs(["in"], "out") == {f"in/{name}": f"out/{name}" for name in names}


@pytest.mark.parametrize(
    "mark", [{"st_file_attributes": stat.FILE_ATTRIBUTE_HIDDEN}, {"st_flags": stat.UF_HIDDEN}]
)
def test_what_windows_or_a_mac_hides_is_left_out_unless_it_is_named(tmp_path, monkeypatch, mark):
    write_pages(tmp_path / "in", "a.png", "$Recycle.Bin/S-1/b.png", "marked/c.png", "marked.png")
    report_status(monkeypatch, lambda path: mark if str(path).endswith(("marked", "marked.png")) else {})
    assert list(outputs(["in"])) == ["in/a.png"]
    assert list(outputs(["in/marked", "in/marked.png"])) == ["in/marked/c.png", "in/marked.png"]


def test_without_an_output_results_go_beside_their_inputs(tmp_path):
    write_pages(tmp_path, "in/a.b.png", "in/c.HEIC")
    assert outputs(["in"]) == {"in/a.b.png": "in/a.b.legibly.png", "in/c.HEIC": "in/c.legibly.jpg"}


def test_no_two_inputs_share_an_output_even_where_case_is_ignored(tmp_path):
    names = ["1/a.heic", "2/a.jpg", "3/A.JPG", "4/a (2).jpg", "5/\xe9.png", "6/e\u0301.png"]
    write_pages(tmp_path, *names)
    wanted = ["a (3).jpg", "a.jpg", "A (4).JPG", "a (2).jpg", "\xe9.png", "e\u0301 (2).png"]
    assert list(outputs(names, "out").values()) == [f"out/{name}" for name in wanted]


def test_several_folders_keep_their_names_and_stay_inside_the_output(tmp_path, monkeypatch):
    write_pages(tmp_path, "x/a.png", "y/a.png", "y/here/b.png")
    monkeypatch.chdir(tmp_path / "y/here")
    found = outputs(["../../x", "..", "b.png"], "out")
    assert found == {
        "../../x/a.png": "out/x/a.png",
        "../a.png": "out/a.png",
        "../here/b.png": "out/here/b.png",
    }


@pytest.mark.parametrize(
    ("output", "wanted"), [("b.tif", "b.tif"), ("out", "out/a.png"), ("v1.2/", "v1.2/a.png")]
)
def test_one_file_goes_to_a_file_or_into_a_folder(tmp_path, output, wanted):
    write_pages(tmp_path, "a.png")
    assert outputs(["a.png"], output) == {"a.png": wanted}


@pytest.mark.parametrize(
    ("inputs", "output", "message"),
    [
        (["missing.png"], None, "does not exist"),
        (["empty"], None, "no images or PDFs"),
        (["in"], "out.png", "need a folder"),
        (["in/a.png"], "a.heic", r"Cannot write \.heic"),
        (["in/a.png"], "a.docx", r"Cannot write \.docx"),
    ],
)
def test_impossible_requests_are_refused_before_any_work(tmp_path, inputs, output, message):
    write_pages(tmp_path, "in/a.png")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match=message):
        plan(inputs, output)


@pytest.mark.parametrize(
    ("inputs", "output"), [("in/a.png", "in/a.png"), ("in", "in"), ("in/a.png", "link.png"), ("in", None)]
)
def test_an_original_is_no_output_under_any_name(tmp_path, any_drive, inputs, output):
    write_pages(tmp_path, "in/a.png", "in/a.legibly.png")
    os.link("in/a.png", "link.png")
    assert "never overwritten" in str(plan([inputs], output).tasks[-1].error)


def test_an_original_is_no_output_where_its_inode_number_changes(tmp_path, monkeypatch):
    write_pages(tmp_path, "in/a.png")
    report_status(monkeypatch, lambda path: {"st_ino": hash(str(path))})
    assert "never overwritten" in str(plan(["in/a.png"], "in/../in/a.png").tasks[0].error)


def test_a_second_run_finds_every_subfolder_and_resumes(tmp_path, any_drive, model, restored):
    write_pages(tmp_path, "in/a.png", "in/sub/b.png", "in/sub/c.png", "in/out/foreign.png")
    for name in "a.png", "sub/b.png", "sub/c.png":
        os.utime(f"in/{name}", (0, 0))  # scanned before the run, and not within the same tick of the clock
    for earlier in False, True:
        results = run(plan(["in"], "in/out").tasks, model, Options())
        assert [(result.error, result.earlier) for result in results] == [(None, earlier)] * 3


def test_a_sharp_page_is_copied_on_a_drive_without_inode_numbers(tmp_path, monkeypatch, model, restored):
    write_pages(tmp_path, "blank.png")
    report_status(monkeypatch, lambda path: {"st_ino": 0})
    (result,) = run(plan(["blank.png"], "out.png").tasks, model, Options())
    assert result.error is None
    assert (tmp_path / "out.png").read_bytes() == (tmp_path / "blank.png").read_bytes()
