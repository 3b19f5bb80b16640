import os

import pytest

from tests.files.samples import text_page
from tests.web.serving import PATIENCE, encoded, eventually


def begin_upload(connection, length):
    connection.putrequest("POST", "/jobs?name=a.png")
    connection.putheader("Content-Length", length)
    connection.endheaders(b"the start")


def test_progress_is_told_and_cancelling_stops_at_the_next_page(client, gate, storage):
    job = client.submit(encoded(*[text_page()] * 5, format="TIFF"))
    behind = client.submit(encoded())
    gate.let_through(2)
    eventually(lambda: gate.arrived == 3)
    status = client.get(job).json
    assert (status["state"], status["pages_done"], status["page_count"]) == ("running", 2, 5)
    assert client.get(behind, wait=0.01).json["state"] == "waiting"
    assert client.get(f"{job}/result").status == 409

    assert [client.ask("DELETE", each).status for each in (behind, job, job)] == [204, 204, 404]
    gate.let_through()
    client.finish(encoded())
    assert gate.arrived == 4
    assert len(list(storage.iterdir())) == 1


def test_a_job_cancelled_in_its_last_page_leaves_nothing(client, gate, storage):
    job = client.submit(encoded())
    eventually(lambda: gate.arrived)
    client.ask("DELETE", job)
    gate.let_through()
    assert client.ask("POST", "/deblur", encoded()).status == 200
    eventually(lambda: not list(storage.iterdir()))


def test_hanging_up_cancels_a_request_that_waits_for_its_result(client, gate, storage):
    with client.connect() as connection:
        connection.request("POST", "/deblur", encoded())
        eventually(lambda: gate.arrived)
    eventually(lambda: not list(storage.iterdir()))


def test_a_full_queue_refuses_until_there_is_room(serve, gate):
    client = serve(unfinished_jobs=2)
    jobs = [client.submit(encoded()) for _ in range(2)]
    refusal = client.ask("POST", "/jobs", encoded())
    assert (refusal.status, refusal.headers["Retry-After"]) == (503, "5")
    gate.let_through(1)
    client.get(jobs[0], wait=PATIENCE)
    assert client.ask("POST", "/jobs", encoded()).status == 202


def test_an_upload_past_the_cap_is_refused(serve, storage):
    client = serve(upload_megabytes=1)
    with client.connect() as connection:
        begin_upload(connection, 10**6 + 1)  # and no more of it is ever sent
        response = connection.getresponse()
        assert (response.status, response.read()) == (413, b"a.png is larger than the limit of 1 MB.")
    assert client.ask("POST", "/jobs", iter([bytes(10**6), b"1"])).status == 413  # of no stated length
    assert not list(storage.iterdir())
    assert client.ask("POST", "/jobs", bytes(10**6)).status == 202


def test_stored_results_are_capped(serve):
    client = serve(stored_megabytes=1)
    job, _ = client.finish(encoded(text_page(size=(800, 700)), format="BMP"))
    assert client.ask("POST", "/jobs", encoded()).status == 507
    client.ask("DELETE", job)
    assert client.ask("POST", "/jobs", encoded()).status == 202


def test_an_upload_that_stalls_gives_up_its_place(serve, storage):
    with serve(silent_seconds=0.05).connect() as connection:
        begin_upload(connection, 1000)
        assert connection.getresponse().status == 408
    assert not list(storage.iterdir())


def test_an_upload_that_breaks_off_is_deleted(client, storage):
    with client.connect() as connection:
        begin_upload(connection, 1000)
        eventually(lambda: list(storage.iterdir()))
    eventually(lambda: not list(storage.iterdir()))


def test_results_are_deleted_on_expiry_without_being_asked_for(serve, gate, storage):
    client = serve(keep_minutes=0.001)
    job = client.submit(encoded())
    assert client.get(job, wait=0.2).status == 200  # the time runs only from its end
    gate.let_through()
    eventually(lambda: not list(storage.iterdir()))
    assert client.get(f"{job}/result").status == 404


def test_a_batch_is_kept_until_its_last_job_ends_or_is_cancelled(serve, gate, storage):
    client, batch = serve(keep_minutes=0.001), "a" * 16
    first, alone = client.submit(encoded(), batch=batch), client.submit(encoded())
    last = client.submit(encoded(), batch=batch)
    gate.let_through(2)
    eventually(lambda: client.get(alone).status == 404)  # though it ended after the first
    assert client.get(first).json["expires_in"] is None
    client.ask("DELETE", last)
    eventually(lambda: not list(storage.iterdir()))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_other_users_can_neither_read_a_result_nor_learn_its_address(client, storage):
    _, status = client.finish(encoded(), name="private.png")
    (folder,) = storage.iterdir()
    assert folder.stat().st_mode & 0o077 == 0
    assert len(bytes.fromhex(status["id"])) == 16
    assert status["id"] not in folder.name
    assert client.get("/jobs").status >= 400
