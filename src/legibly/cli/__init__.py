"""The `legibly` command. Each subcommand imports what it needs when it runs."""

import gc
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import wraps

import typer

from legibly.cli import dataset, deblur, describe, evaluate, export, lessons, serve, train
from legibly.cli.progress import printable
from legibly.errors import LegiblyError
from legibly.files.wildcards import expanded
from legibly.signals import on_termination


def _expanding_paths(command: Callable[..., None]) -> Callable[..., None]:
    """Expand wildcards, which Windows' shells do not. Typer's own expansion would change passwords too."""

    @wraps(command)
    def run(**arguments: object) -> None:
        command(
            **{name: value if name == "password" else expanded(value) for name, value in arguments.items()}
        )

    return run


app = typer.Typer(
    help="Make blurred text readable.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    deblur.deblur,
    serve.serve,
    dataset.dataset,
    train.train,
    evaluate.evaluate,
    describe.describe,
    export.export,
    lessons.lessons,
):
    app.command()(_expanding_paths(command) if os.name == "nt" else command)


def main() -> None:
    """Run the command, showing a user's mistake as one sentence."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would take cores from our kernels
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    warnings.filterwarnings("ignore", module="PIL")  # about damaged EXIF, which is carried over as it is
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe's code page lacks most letters
    on_termination(lambda number, _: sys.exit(128 + number))  # unwinding deletes the temporary files
    log = logging.getLogger("legibly")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app(windows_expand_args=False)
    except LegiblyError as error:
        print(printable(str(error)), file=sys.stderr)
        _drop_unwritable_output()
        sys.exit(error.exit_code)
    finally:
        gc.freeze()  # a last collection would only delay the exit


def _drop_unwritable_output() -> None:
    """Python would try once more at exit to write it, and print an exception."""
    try:
        print(end="", flush=True)
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
