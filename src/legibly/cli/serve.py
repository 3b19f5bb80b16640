"""`legibly serve`."""

import sys
import threading
from typing import Annotated

import typer

from legibly.cli.models import SHIPPED, Threads, open_model
from legibly.signals import on_termination
from legibly.web.limits import Limits


def serve(
    host: Annotated[
        str, typer.Option(help="0.0.0.0 lets other machines in, with a token that is printed.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8437,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    model: Annotated[str, typer.Option(help="A model file or a run's folder.")] = SHIPPED,
    max_upload: Annotated[
        int, typer.Option(min=1, metavar="MB", help="The largest file to take.")
    ] = Limits.upload_megabytes,
    keep: Annotated[
        int,
        typer.Option(
            min=1, max=10**6, metavar="MINUTES", help="How long results are kept after their batch ends."
        ),
    ] = Limits.keep_minutes,
    threads: Threads = None,
) -> None:
    """Deblur on a page in the browser."""
    from legibly import network
    from legibly.web.server import Server

    network.set_threads(threads)
    server = Server(open_model(model), Limits(max_upload, keep), host, port)
    on_termination(server.handle_exit)  # closing the terminal must delete the uploads too

    print(server.address, flush=True)
    if server.token:
        print("Anyone with this address can use it, and files travel unencrypted.", file=sys.stderr)
    print("Legibly is ready. Ctrl-C stops it and deletes all uploads and results.", file=sys.stderr)
    if browser:
        threading.Thread(target=typer.launch, args=[server.address], daemon=True).start()  # it can block
    server.run([server.listener])
