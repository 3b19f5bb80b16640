import tempfile
import threading
from contextlib import ExitStack

import pytest

from legibly import reading
from legibly.errors import InputError
from legibly.jobs import batch
from legibly.web.limits import Limits
from legibly.web.server import Server
from tests.jobs.fakes import model, restored
from tests.web.serving import Client, Gate, read_sample

__all__ = ["model", "restored"]


@pytest.fixture
def storage(tmp_path, monkeypatch):
    """Where the server keeps its files."""
    (folder := tmp_path / "storage").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def reader(monkeypatch):
    """A stand-in for reading, which finds the words of `text_page` on every picture."""
    monkeypatch.setattr(reading, "read", read_sample)


@pytest.fixture
def serve(model, restored, reader, storage):
    """Start a server with the fake network and these limits. It must leave nothing behind."""

    def start(host="127.0.0.1", port=0, **limits):
        try:
            server = Server(model, Limits(**limits), host, port)
        except InputError:
            if host == "127.0.0.1":
                raise
            pytest.skip(f"needs the loopback address {host}")
        thread = threading.Thread(target=server.run, args=([server.listener],))
        thread.start()

        def stop():
            server.should_exit = True
            thread.join()

        stack.callback(stop)
        return Client(server.address, stop)

    with ExitStack() as stack:
        yield start
    assert not list(storage.iterdir())


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def gate(serve, monkeypatch):
    monkeypatch.setattr(batch, "restore", gate := Gate(batch.restore))
    yield gate
    gate.let_through()


@pytest.fixture
def settings(restored, monkeypatch):
    """The settings with which each page reached the fake network."""
    seen, restore = [], batch.restore
    monkeypatch.setattr(batch, "restore", lambda *given: seen.append(given[2]) or restore(*given))
    return seen
