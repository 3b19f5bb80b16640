"""The `legibly` command. Each subcommand imports what it needs when it runs."""

import logging
import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from legibly.errors import LegiblyError

COMMANDS = ("deblur", "dataset", "train", "evaluate", "describe", "export", "lessons", "serve")

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def legibly() -> None:
    """Make blurred text readable."""


for name in COMMANDS:
    if find_spec(f"legibly.cli.{name}"):
        app.command()(getattr(import_module(f"legibly.cli.{name}"), name))


def main() -> None:
    """Run the command, showing a user's mistake as one sentence."""
    log = logging.getLogger("legibly")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    try:
        app()
    except LegiblyError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
