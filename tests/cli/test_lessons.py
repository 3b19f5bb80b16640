import re

import nbformat
import pytest
from typer.testing import CliRunner

from legibly.cli import app
from legibly.errors import InputError, OutputError

NAMES = ["1_building_blocks", "2_backpropagation", "3_learning_to_deblur", "4_challenge", "5_unknown_blur"]


def lessons(*arguments):
    result = CliRunner().invoke(app, ["lessons", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def cells(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return notebook.cells


def first_task(path):
    return next(cell.source for cell in cells(path) if cell.metadata.get("tags") == ["task"])


def test_it_writes_valid_notebooks_with_the_tasks_open_or_solved(tmp_path):
    folder = tmp_path / "new folder"
    lessons(folder)
    assert sorted(path.stem for path in folder.iterdir()) == NAMES
    lessons(folder, "--solutions")
    for name in NAMES:
        assert first_task(folder / f"{name}.ipynb") != first_task(folder / f"{name}_solved.ipynb")
    assert first_task(folder / f"{NAMES[0]}.ipynb") == "def my_conv(image, weights): ..."


def test_a_students_work_is_never_replaced(tmp_path):
    work = tmp_path / f"{NAMES[1]}.ipynb"
    work.write_text("hours of work")
    output = lessons(tmp_path)
    assert work.read_text() == "hours of work"
    assert (output.count("Kept"), output.count("Wrote")) == (1, 4)


def test_a_handout_has_all_the_questions_and_code_and_nothing_that_was_folded(tmp_path):
    lessons(tmp_path / "full")
    lessons(tmp_path / "handout", "--no-answers")
    assert sorted(path.stem for path in (tmp_path / "handout").iterdir()) == NAMES
    for name in NAMES:
        full, handout = (cells(tmp_path / folder / f"{name}.ipynb") for folder in ("full", "handout"))
        kept, folded = [], False
        for line in "\n".join(cell.source for cell in full).splitlines():
            folded |= line.startswith("<details>")
            if line and not folded:
                kept.append(line)
            folded &= line != "</details>"
        assert [line for cell in handout for line in cell.source.splitlines() if line] == kept
        text = (tmp_path / "handout" / f"{name}.ipynb").read_text(encoding="utf-8")
        assert not re.search(r"details>|summary>|\b[Ss]olution|```", text)
    assert lessons(tmp_path / "handout", "--no-answers").count("Kept") == len(NAMES)


@pytest.mark.parametrize(
    "name",
    ["1_building_blocks.ipynb", "4_challenge_solved.html", ".ipynb_checkpoints/4_challenge-checkpoint.ipynb"],
)
def test_a_handout_is_not_written_beside_answers(name, tmp_path):
    earlier = tmp_path / name
    earlier.parent.mkdir(exist_ok=True)
    earlier.write_text("<details><summary>Answer</summary>")
    with pytest.raises(OutputError, match=f"{earlier.name} holds answers"):
        lessons(tmp_path, "--no-answers")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [earlier]


def test_solutions_and_no_answers_contradict_each_other(tmp_path):
    with pytest.raises(InputError, match="not both"):
        lessons(tmp_path, "--solutions", "--no-answers")
    assert not list(tmp_path.iterdir())
