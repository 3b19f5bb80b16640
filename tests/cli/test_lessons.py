import nbformat
from typer.testing import CliRunner

from legibly.cli import app

NAMES = ["1_building_blocks", "2_backpropagation", "3_learning_to_deblur", "4_challenge"]


def lessons(*arguments):
    result = CliRunner().invoke(app, ["lessons", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def first_task(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return next(cell.source for cell in notebook.cells if cell.metadata.get("tags") == ["task"])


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
    assert (output.count("Kept"), output.count("Wrote")) == (1, 3)
