"""What differs on Windows, in a process where the command and Typer are told that they run there."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pikepdf
import platformdirs
import pytest

from legibly.files.wildcards import expand_home, expand_wildcards, expanded
from legibly.network import save
from tests.files.samples import write_pages, write_scan
from tests.jobs.fakes import sharpening_model

AS_ON_WINDOWS = """
import importlib, os, types
from unittest import mock
import typer.core
import legibly.cli

typer.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
with mock.patch("os.name", "nt"):
    importlib.reload(legibly.cli)
legibly.cli.main()
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", platformdirs.user_cache_dir())  # or the kernels are compiled again
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "home"))


def deblur(*arguments):
    """The names of the files that the command read."""
    save(sharpening_model(), "model.safetensors")
    command = [sys.executable, "-c", AS_ON_WINDOWS, "deblur", "--json", "--model", "model.safetensors"]
    done = subprocess.run([*command, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return [Path(json.loads(line)["input"]).name for line in done.stdout.splitlines()]


def test_only_inputs_are_patterns_and_a_password_arrives_as_typed(tmp_path, monkeypatch):
    monkeypatch.setenv("word", "something else")
    write_pages(tmp_path, "blank[1].png", "blank1.png", "home/blank-a.png", "home/blank-b.png")
    write_scan(tmp_path / "locked.pdf", encryption=pikepdf.Encryption(user="~/pa$$word*", owner="owner"))
    read = deblur("blank[1].png", "~/*.png", "locked.pdf", "--password", "~/pa$$word*", "-o", "~/out")
    assert read == ["blank[1].png", "blank-a.png", "blank-b.png", "locked.pdf"]
    assert (tmp_path / "home/out/locked.pdf").exists()


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("scan[1].png", ["scan[1].png"]),
        ("scan[2].png", ["scan[2].png"]),
        ("scan?.png", ["scan1.png", "scan2.png"]),
        ("box [1]/*.png", ["box [1]/a.png"]),
        ("**/a.png", ["box 1/a.png", "box [1]/a.png"]),
        ("*.pdf", ["*.pdf"]),
        ("-", ["-"]),
    ],
)
def test_stars_and_question_marks_are_wildcards_and_brackets_are_not(tmp_path, pattern, matches):
    write_pages(tmp_path, "scan[1].png", "scan1.png", "scan2.png", "box [1]/a.png", "box 1/a.png")
    assert [match.replace(os.sep, "/") for match in expand_wildcards(pattern)] == matches


def test_a_tilde_is_the_home_folder_only_where_it_names_nothing_else(tmp_path):
    write_pages(tmp_path, "~/a.png")
    assert [expand_home(path) for path in ("~/a.png", "~root")] == ["~/a.png", "~root"]
    assert expand_home("~/v1.2/") == f"{tmp_path / 'home'}/v1.2/"


def test_expanded_arguments_keep_their_types(tmp_path):
    write_pages(tmp_path, "a.png")
    given = [[Path("*.png")], Path("~/run"), "*.png", [0.1], None]
    assert list(map(expanded, given)) == [[Path("a.png")], tmp_path / "home/run", "*.png", [0.1], None]


def test_a_path_is_printed_to_a_pipe_whose_code_page_lacks_its_letters(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    arguments = "dataset", "-o", "счёт", "--generated", "2"
    done = subprocess.run([sys.executable, "-m", "legibly", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("счёт".encode("ascii", "backslashreplace"))
