"""Worker processes. They are spawned, on every system."""

import multiprocessing
import subprocess
import sys
from types import SimpleNamespace

import proclimits
import psutil
import pytest

from legibly import jobs
from legibly.blocks import Block
from legibly.errors import InputError
from legibly.jobs.parallel import job_count
from legibly.network import Layer, Model, Network
from tests.files.samples import write_pages
from tests.jobs.parallel.archive import deadly_model, run_in, write_archive

GB = 10**9


def test_a_worker_that_dies_loses_nothing(tmp_path, monkeypatch, caplog):
    write_archive(tmp_path / "in", deadly=True)
    model, pages = deadly_model(tmp_path / "died"), []
    parallel = run_in(tmp_path / "two", monkeypatch, model, jobs=2, on_page=lambda *page: pages.append(page))
    assert "A worker died" in caplog.text
    assert not multiprocessing.active_children()
    plain = run_in(tmp_path / "one", monkeypatch, model)
    for row in parallel[0]:
        row["earlier"] = False  # true if a worker was stopped between writing a file and replying
    assert parallel == plain
    assert len(pages) == len(plain[0])


def test_a_file_that_kills_every_worker_fails_alone(tmp_path, monkeypatch):
    write_archive(tmp_path / "in", deadly=True)
    (tmp_path / "in/empty.png").unlink()
    rows, files = run_in(tmp_path / "two", monkeypatch, deadly_model(), jobs=2)
    (reason,) = (row["reason"] for row in rows if row["verdict"] == "failed")
    assert "deadly.png could not be restored: its worker died" in reason
    assert len(files) == 8


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    write_pages(tmp_path / "in", "a.png", "b.png")
    (tmp_path / "script.py").write_text(
        "import legibly, sys\n"
        "from legibly import jobs\n"
        "if __name__ != '__main__': sys.exit(1)  # as multiprocessing makes it, only sooner\n"
        "list(jobs.run(jobs.plan(['in']).tasks, legibly.network.Model(legibly.network.small()), "
        "jobs.Options(), jobs=2))"
    )
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True)
    assert "A worker process could not start. In a script" in done.stderr


@pytest.mark.parametrize("count", [0, -1, 1.5, "2", None])
def test_a_wrong_number_of_jobs_is_refused(model, count):
    with pytest.raises(InputError, match="jobs is a whole number"):
        list(jobs.run([], model, jobs.Options(), jobs=count))


def test_a_model_that_cannot_be_pickled_is_refused(tmp_path):
    model = Model(Network([Layer("prediction", Block("same", lambda x: x, lambda x, dy: dy))]))
    tasks = jobs.plan([write_pages(tmp_path, "a.png", "b.png")]).tasks
    with pytest.raises(InputError, match="cannot be sent to another process"):
        list(jobs.run(tasks, model, jobs.Options(), jobs=2))


@pytest.mark.parametrize(
    ("cores", "free", "container", "sizes", "scale", "expected"),
    [
        (2, 64, None, [1] * 40, 1, 1),
        (4, 64, None, [1] * 40, 1, 2),
        (64, 256, None, [1] * 40, 1, 32),
        (64, 16, None, [1] * 40, 1, 8),
        (64, 256, 6, [1] * 40, 1, 3),
        (64, 16, None, [1] * 40, 4, 2),
        (64, 1, None, [1] * 40, 1, 1),
        (64, 256, None, [1] * 3, 1, 3),
        (64, 256, None, [900] + [1] * 40, 1, 1),
        (64, 256, None, [0] * 3, 1, 1),
    ],
)
def test_the_default_fits_cores_memory_and_work(
    tmp_path, monkeypatch, cores, free, container, sizes, scale, expected
):
    monkeypatch.setattr(job_count, "thread_count", lambda: cores)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=free * GB))
    monkeypatch.setattr(
        proclimits, "get_memory_budget", lambda: container and SimpleNamespace(available=container * GB)
    )
    tasks = [jobs.Task(tmp_path / str(index), tmp_path) for index in range(len(sizes))]
    for task, size in zip(tasks, sizes, strict=True):
        task.input.write_bytes(bytes(size))
    assert job_count.job_count("auto", tasks, scale) == expected


def test_the_available_memory_is_measured():
    assert 0 < job_count.available_memory() <= psutil.virtual_memory().total
