"""A Dask cluster of two worker processes, on the loopback address and without a dashboard."""

import logging
import socket
from pathlib import Path

import pikepdf
import pytest
from PIL import Image, PngImagePlugin

from legibly import jobs
from legibly.errors import InputError, LegiblyError
from tests.files.samples import contents, write_pages, write_scan
from tests.jobs.parallel.archive import deadly_model, run_in, write_archive

distributed = pytest.importorskip("distributed")

from legibly.jobs.parallel import cluster  # noqa: E402


def start_cluster(workers):
    return distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=2,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # its status pages, kept off port 8787
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def local_cluster():
    with start_cluster(workers=2) as started:
        yield started


@pytest.fixture
def address(local_cluster):
    local_cluster.wait_for_workers(2, timeout=120)
    yield local_cluster.scheduler_address
    assert not [name for name in local_cluster.scheduler.worker_plugins if "legibly" in name]


def test_results_messages_and_resuming_are_those_of_one_process(tmp_path, monkeypatch, model, address):
    write_archive(tmp_path / "in")
    for name in "cluster", "one":
        write_pages(tmp_path / name, "out/y.png")  # in the way
    for is_resumed in False, True:
        rows, files = run_in(tmp_path / "cluster", monkeypatch, model, scheduler=address)
        assert (rows, files) == run_in(tmp_path / "one", monkeypatch, model)
        assert {row["earlier"] for row in rows if row["output"]} == {is_resumed}
    assert f"{Path('out/y.png')} exists. Pass --overwrite." in [row["reason"] for row in rows]
    assert not list(tmp_path.glob("cluster/.*"))


def test_a_workers_warning_is_logged_here_once(tmp_path, model, address, caplog):
    folder, signature = write_pages(tmp_path, "a.png", "b.png", "c.png"), PngImagePlugin.PngInfo()
    signature.add(b"caBX", b"stub")
    with Image.open(folder / "a.png") as image:
        image.save(folder / "signed.png", pnginfo=signature)
    list(jobs.run(jobs.plan([folder]).tasks, model, jobs.Options(), scheduler=address))
    (message,) = (each.message for each in caplog.records if each.name.startswith("legibly"))
    assert "Left out the" in message and "signed.png" in message


def test_the_password_is_never_sent(tmp_path, monkeypatch, model, address):
    from distributed.comm import tcp

    sent, to_frames = bytearray(), tcp.to_frames

    async def recording(*arguments, **options):  # all that the client and the scheduler send
        frames = await to_frames(*arguments, **options)
        sent.extend(b"".join(frames))
        return frames

    monkeypatch.setattr(tcp, "to_frames", recording)
    locked = pikepdf.Encryption(user="swordfish", owner="swordfish")
    write_scan(write_pages(tmp_path / "in", "a.png") / "locked.pdf", encryption=locked)
    options = jobs.Options(password="swordfish", pages="1-4711")
    rows, _ = run_in(tmp_path / "cluster", monkeypatch, model, options, scheduler=address)
    assert [row["verdict"] for row in rows] == ["restored", "restored"]
    assert (b"1-4711" in sent, b"locked.pdf" in sent, b"swordfish" in sent) == (True, True, False)


def test_a_cancelled_run_ends_early(tmp_path, model, address):
    tasks, results = jobs.plan([write_archive(tmp_path / "in")], tmp_path / "out").tasks, []
    for result in jobs.run(tasks, model, jobs.Options(), cancelled=lambda: bool(results), scheduler=address):
        results.append(result)
    assert 0 < len(results) < len(tasks)


def test_workers_of_another_version_or_without_the_disk_are_refused(tmp_path, monkeypatch, model, address):
    tasks = jobs.plan([write_pages(tmp_path, "a.png")]).tasks
    with monkeypatch.context() as patch, pytest.raises(InputError, match=r"has Legibly .*, and this is 99"):
        patch.setattr(cluster, "__version__", "99")
        list(jobs.run(tasks, model, jobs.Options(), scheduler=address))
    monkeypatch.setattr("os.path.lexists", lambda path: True)  # here, but not in the workers' processes
    with pytest.raises(InputError, match=r"does not share .*only-here\.png with this machine"):
        list(
            jobs.run(
                [jobs.Task(tmp_path / "only-here.png", tmp_path)], model, jobs.Options(), scheduler=address
            )
        )
    assert list(contents(tmp_path)) == ["a.png"]


def test_a_scheduler_that_does_not_answer_gives_one_sentence(monkeypatch, model):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in f"tcp://127.0.0.1:{deaf.getsockname()[1]}", "carrier-pigeon://127.0.0.1", "":
            with pytest.raises(InputError, match="Cannot connect to a Dask scheduler"):
                list(jobs.run([], model, jobs.Options(), scheduler=address))


def test_a_lost_scheduler_ends_the_run(tmp_path, model, caplog):
    tasks = jobs.plan([write_pages(tmp_path, "a.png")]).tasks
    with start_cluster(workers=0) as empty, pytest.raises(LegiblyError, match="Run this again to resume"):

        def close_scheduler():
            empty.close()
            return False

        list(
            jobs.run(
                tasks, model, jobs.Options(), cancelled=close_scheduler, scheduler=empty.scheduler_address
            )
        )
    assert "no workers yet" in caplog.text


def test_a_worker_that_dies_loses_nothing(tmp_path, monkeypatch, address):
    write_archive(tmp_path / "in", deadly=True)
    model = deadly_model(tmp_path / "died")
    rows, files = run_in(tmp_path / "cluster", monkeypatch, model, scheduler=address)
    assert (tmp_path / "died").exists()
    for row in rows:
        row["earlier"] = False  # true if the worker died between writing a file and replying
    assert (rows, files) == run_in(tmp_path / "one", monkeypatch, model)
