"""Listening on a port, and stopping so that nothing is left behind."""

import secrets
import socket
from types import FrameType

import uvicorn

from legibly.errors import InputError
from legibly.network import Model
from legibly.web.app import create_app
from legibly.web.guard import LOCAL_HOSTS
from legibly.web.limits import Limits


class Server(uvicorn.Server):
    """Listens from the start, so that `address` can be opened before `run([listener])` is called."""

    def __init__(self, model: Model, limits: Limits, host: str, port: int) -> None:
        self.listener = _listen(host, port)
        self.token = None if host in LOCAL_HOSTS else secrets.token_hex(16)
        name = socket.gethostname() if host in ("0.0.0.0", "::") else host
        self.origin = f"http://{f'[{name}]' if ':' in name else name}:{self.listener.getsockname()[1]}"
        self.address = f"{self.origin}/?token={self.token}" if self.token else f"{self.origin}/"
        app = create_app(model, limits, self.token)
        # An access log would hold tokens, the names of files and the addresses of results.
        super().__init__(uvicorn.Config(app, log_level="warning", access_log=False, lifespan="on", ws="none"))

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Uvicorn's own lets a second Ctrl-C skip the shutdown, in which the uploads are deleted."""
        self.should_exit = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Disconnect first. Uvicorn would wait for every request, and one may wait for the whole queue."""
        for connection in list(self.server_state.connections):
            connection.transport.abort()
        await super().shutdown(sockets)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError) as error:
        raise InputError(f"{host} is not the name or address of a machine.") from error
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        # os.strerror does not know Windows' socket errors. Python appends the address to the system's words.
        reason = (error.strerror or str(error)).partition(" (while attempting")[0].rstrip(".")
        raise InputError(f"Cannot listen on {host}, port {port}: {reason}. Pass --host or --port.") from error
