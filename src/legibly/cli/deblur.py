"""`legibly deblur`."""

import logging
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from legibly.cli.models import SHIPPED, Device, Predicts, Threads, ValueRange, open_model
from legibly.cli.progress import progress_bar
from legibly.errors import InputError, needs_extra

if TYPE_CHECKING:
    from legibly.jobs import Task


def deblur(
    inputs: Annotated[
        list[str], typer.Argument(metavar="INPUT...", help="Images, PDFs or folders; - for standard input.")
    ],
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", help="A file, a folder, or - for standard output. Default: beside the input."
        ),
    ] = None,
    model: Annotated[str, typer.Option(help="A model file, a run's folder or a .mat.")] = SHIPPED,
    clean: Annotated[bool, typer.Option("--clean", help="Make the paper white.")] = False,
    guess: Annotated[
        bool, typer.Option("--guess", help="Draw the guess even where it is unreliable.")
    ] = False,
    region: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LEFT,TOP,RIGHT,BOTTOM",
            help="Restore only this box, in pixels, or in points in a PDF. It can be given several times.",
        ),
    ] = None,
    scale: Annotated[
        int, typer.Option(metavar="N", help="Make the result 2, 3 or 4 times as large, for tiny text.")
    ] = 1,
    text: Annotated[bool, typer.Option("--text", help="Also write the text, beside the output.")] = False,
    searchable: Annotated[
        bool, typer.Option("--searchable", help="Put the text into a PDF output, as an invisible layer.")
    ] = False,
    pages: Annotated[str | None, typer.Option(help="Restore only these pages, such as 1-3,7.")] = None,
    password: Annotated[str, typer.Option(envvar="LEGIBLY_PASSWORD", help="For encrypted PDFs.")] = "",
    void_signatures: Annotated[
        bool, typer.Option("--void-signatures", help="Change signed PDFs too.")
    ] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace existing outputs, never originals.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Give verdicts, and write no images.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each page.")] = False,
    report: Annotated[Path | None, typer.Option(help="Write a CSV file with a row for each page.")] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Restore N files at once. Default: by the cores and memory."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Hand the files to a Dask cluster that shares their disk."),
    ] = None,
    threads: Threads = None,
    device: Device = "cpu",
    value_range: ValueRange = None,
    predicts: Predicts = None,
) -> None:
    """Make the text in images and PDFs sharp.

    Exits with 0 if all went well, 1 if a file or page failed, and 2 if the work could not start.
    """
    from legibly import network
    from legibly.cli.results import BatchSummary, print_json, print_result
    from legibly.jobs import Options, plan, run
    from legibly.jobs.options import parse_region
    from legibly.jobs.planning import PIPE, require_pdf_output
    from legibly.jobs.text_file import with_text_files
    from legibly.restore import RestoreSettings, Verdict

    settings = RestoreSettings(clean, guess, tuple(map(parse_region, region or ())), scale)
    options = Options(settings, pages, password, overwrite, void_signatures, check, text, searchable)
    if output is None and inputs == [PIPE]:
        output = PIPE
    uses_pipe = PIPE in (*inputs, output)
    if output == PIPE and not check and (as_json or sys.stdout.isatty()):
        raise InputError("Standard output is taken by --json or is a terminal. Name an output with -o.")
    if output == PIPE and text and not check:
        raise InputError("--text writes a file beside the output, so name an output with -o.")
    if scheduler is not None and (uses_pipe or threads):
        raise InputError("--scheduler works on files, with the workers' threads: leave out - and --threads.")
    if device != "cpu" and (scheduler is not None or jobs not in (None, 1)):
        raise InputError("--device works on one file at a time, so leave out --jobs and --scheduler.")
    network.set_threads(threads)
    logging.getLogger("distributed.client").disabled = True  # it logs a lost scheduler with tracebacks

    with ExitStack() as stack:
        if uses_pipe:
            from legibly.jobs.pipes import piped

            batch = stack.enter_context(piped(inputs, output, sys.stdin.buffer, sys.stdout.buffer))
        else:
            batch = plan(inputs, output, password)
        if searchable and not check:
            require_pdf_output(batch.tasks)
        loaded = open_model(model, value_range, predicts)
        if device != "cpu":
            with needs_extra("train"):
                from legibly.pytorch.placement import on_device
            loaded, jobs = on_device(loaded, device), 1
        if report:
            from legibly.jobs.report import csv_report

            tasks = with_text_files(batch.tasks) if text else batch.tasks
            add_to_report = stack.enter_context(csv_report(report, tasks, overwrite))
        bar = _BatchBar(stack.enter_context(progress_bar("Deblurring", len(batch.tasks))))
        results = run(
            batch.tasks,
            loaded,
            options,
            on_page=bar.on_page,
            on_progress=bar.on_progress,
            jobs=jobs or "auto",
            scheduler=scheduler,
        )
        summary = BatchSummary(batch.own_outputs)
        for result in stack.enter_context(closing(results)):  # closing it stops the workers
            summary.add(result)
            if as_json:
                print_json(result, text)
            if result.error or not as_json:
                print_result(result)
            if report:
                add_to_report(result)

    if summary.files != 1 or summary.own_outputs:
        print(summary, file=sys.stderr)
    if summary.verdicts[Verdict.FAILED]:
        raise typer.Exit(1)


class _BatchBar:
    """Moves a progress bar that counts files, by fractions within a file."""

    def __init__(self, update: Callable[..., None]) -> None:
        self._update, self._files_done = update, 0

    def on_progress(self, task: "Task", share: float) -> None:
        self._update(self._files_done + share, description=task.input.name)

    def on_page(self, task: "Task", number: int, page_count: int) -> None:
        self.on_progress(task, number / page_count)
        if number == page_count:
            self._files_done += 1
