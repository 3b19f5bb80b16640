"""Every lesson runs, as the student finds it and with its solutions, on short training."""

import re
import subprocess
import sys

import numpy as np
import pytest

from legibly.teaching.notebooks import lesson_files, read_lesson, tagged

LESSONS = {path.stem[2:]: path for path in lesson_files()}
SHORT = {"EPOCHS = 20": "EPOCHS = 1", "generated_tiles()": "generated_tiles(3)"}


def script(name, solved):
    cells = read_lesson(LESSONS[name], "solved" if solved else "folded").cells
    code = "\n\n".join(cell.source for cell in cells if cell.cell_type == "code")
    for full, short in SHORT.items():
        code = code.replace(full, short)
    return code


def verdicts(output):
    return re.findall(r"^(Correct|Not yet)\. ", output, re.MULTILINE)


def tasks(name):
    return len(tagged(read_lesson(LESSONS[name]), "task"))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a lesson and returns what it printed. Figures are built, and only the first tests draw them."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("legibly.teaching.show", print)

    def run(name, solved, names=None):
        exec(script(name, solved), {} if names is None else names)
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("name", ["building_blocks", "backpropagation", "unknown_blur"])
def test_those_without_training_run_solved_as_scripts_without_pytorch(name, tmp_path):
    code = script(name, solved=True) + "\nimport sys\nassert 'torch' not in sys.modules\n"
    (tmp_path / "lesson.py").write_text(code, encoding="utf-8")
    command = [sys.executable, "-X", "utf8", "-W", "error", "lesson.py"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    assert verdicts(result.stdout) == ["Correct"] * tasks(name)
    assert "agrees: False" not in result.stdout  # where a lesson compares a formula with the library
    assert len(list(tmp_path.glob("out/lessons/lesson/*.png"))) == result.stdout.count("Figure: ") > 0


@pytest.mark.parametrize("name", ["building_blocks", "backpropagation", "learning_to_deblur"])
def test_a_lesson_runs_to_its_end_with_no_task_done(name, run):
    assert verdicts(run(name, solved=False)) == ["Not yet"] * tasks(name)


def test_the_last_lessons_methods_do_what_its_text_says(run, rng):
    lesson = {}
    assert verdicts(run("unknown_blur", solved=False, names=lesson)) == ["Not yet"]
    sharp, photo, quality = lesson["sharp"], lesson["photo"], lesson["quality"]

    lopsided = rng.random((15, 15)) ** 8  # the lesson's own shake would hide a flipped kernel
    lopsided /= lopsided.sum()
    blurred = lesson["blur"](sharp, lopsided)
    np.testing.assert_allclose(lesson["fit_kernel"](blurred, sharp), lopsided, atol=1e-8)
    np.testing.assert_allclose(lesson["wiener"](blurred, lopsided, 1e-14), sharp, atol=1e-3)

    assert quality(lesson["run"](lesson["large"], photo)) < quality(photo) + 1
    assert np.corrcoef(lesson["fitted"].ravel(), lesson["shake"].ravel())[0, 1] > 0.8
    assert quality(lesson["cleaned"]) > max(quality(lesson["guess"]), quality(lesson["deconvolved"]))
    assert any("unreliable" in title for title in lesson["guesses"])


def test_the_third_trains_with_its_solutions(run, tmp_path):
    assert verdicts(run("learning_to_deblur", solved=True)) == ["Correct"] * tasks("learning_to_deblur")
    tables = tmp_path.glob("out/lessons/*/history.csv")
    epochs = {path.parent.name: path.read_text().splitlines()[-1].split(",")[0] for path in tables}
    assert epochs == {"small-1": "3", "large-1": "1", "l1-1": "1", "noisy-1": "2"}


def test_the_challenge_starts_afresh_when_the_network_is_edited(run):
    for number, (solved, cost) in enumerate([(False, "9,792"), (True, "7,488")], start=1):
        output = run("challenge", solved)
        assert "Epoch 1: " in output
        assert re.search(rf"mine-{number} +[\d.]+ +{cost}", output)


@pytest.mark.parametrize("path", LESSONS.values(), ids=LESSONS)
def test_every_question_has_a_folded_answer_and_every_task_a_check_and_a_solution(path):
    text = path.read_text(encoding="utf-8")
    marks = r'\*\*Question|<summary>Answer|### Task|"task"|\bcheck\.\w+\(|"solution"'
    letters = {"**Question": "Q", "<summary>Answer": "A", "### Task": "T", '"task"': "W", '"solution"': "S"}
    assert re.fullmatch("(QA|TWCS)+", "".join(letters.get(mark, "C") for mark in re.findall(marks, text)))
    assert text.count("<details><summary>") == text.count("</details>") == text.count("<details")
    assert text.count("<details") == text.count("**Question") + text.count("### Task")
