"""Standard input and output. They pass through a private folder, since most formats need seeking."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from legibly.errors import InputError, OutputError
from legibly.jobs.planning import PIPE, Plan, plan


@contextmanager
def piped(inputs: Sequence[str], output: str | None, stdin: BinaryIO, stdout: BinaryIO) -> Iterator[Plan]:
    """The plan for one file, of which the input or the output is "-". The result is written at the end."""
    if len(inputs) > 1 or os.path.isdir(inputs[0]):  # noqa: PTH112 (Path.is_dir can raise)
        raise InputError("A pipe carries one file.")
    with tempfile.TemporaryDirectory(prefix="legibly-") as folder:
        source = Path(folder, "input") if inputs[0] == PIPE else Path(inputs[0])
        try:
            if inputs[0] == PIPE:
                with source.open("wb") as file:
                    shutil.copyfileobj(stdin, file)
        except OSError as error:
            raise InputError(f"Cannot take in standard input: {error.strerror}.") from error
        (task,) = plan([source], Path(folder, "out") if output == PIPE else output).tasks
        if inputs[0] == PIPE and output != PIPE and task.output != Path(output or ""):
            raise InputError("Standard input has no name, so -o must give one, such as page.png.")
        yield Plan([replace(task, shown_input=inputs[0], shown_output=PIPE * (output == PIPE))], 0)
        if output == PIPE and task.output.exists():
            try:
                with task.output.open("rb") as result:
                    shutil.copyfileobj(result, stdout)
                stdout.flush()
            except OSError as error:
                raise OutputError(f"Cannot write to standard output: {error.strerror}.") from error
