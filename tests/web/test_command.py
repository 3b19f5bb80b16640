"""The real command in a process of its own, with a real network of one layer."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from legibly.errors import InputError
from legibly.network import save
from legibly.web.limits import Limits
from legibly.web.server import Server
from tests.web.serving import PATIENCE, Client, encoded, eventually


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_stopping_deletes_everything(ending, model, tmp_path, storage):
    save(model, path := tmp_path / "model.safetensors")
    with subprocess.Popen(
        [sys.executable, "-m", "legibly", "serve", "--no-browser", "--port", "0", "--model", path],
        env=os.environ | {"TMPDIR": str(storage)},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # the tests may run under nohup
    ) as process:
        try:
            client = Client(process.stdout.readline().strip())
            assert client.host.startswith("127.0.0.1:")
            assert client.finish(encoded())[1]["state"] == "done"
            with client.connect() as unfinished:
                unfinished.request("POST", "/jobs", b"the start", {"Content-Length": 1000})
                eventually(lambda: len(list(storage.iterdir())) == 2)
                process.send_signal(getattr(signal, ending))
                _, messages = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    assert process.returncode == 0
    assert "Traceback" not in messages
    assert not list(storage.iterdir())


def test_a_port_in_use_gets_one_sentence(model):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(InputError, match="--port"):
        Server(model, Limits(), *taken.getsockname())


def test_a_port_in_use_is_explained_in_the_words_of_windows(model, monkeypatch):
    def bind(self, address):
        raise OSError(10048, "Only one usage of each socket address is normally permitted")

    monkeypatch.setattr(socket.socket, "bind", bind)
    with pytest.raises(InputError, match=r"port 0: Only one usage .* permitted\. Pass --host or --port\.$"):
        Server(model, Limits(), "127.0.0.1", 0)
