"""`legibly deblur`."""

import json
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from legibly.cli.models import SHIPPED, Device, Predicts, Threads, ValueRange, open_model
from legibly.cli.progress import printable, progress_bar
from legibly.errors import InputError, needs_extra

if TYPE_CHECKING:
    from legibly.jobs import FileResult, Task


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
    threads: Threads = None,
    device: Device = "cpu",
    value_range: ValueRange = None,
    predicts: Predicts = None,
) -> None:
    """Make the text in images and PDFs sharp.

    Exits with 0 if all went well, 1 if a file or page failed, and 2 if the work could not start.
    """
    from legibly import jobs, network
    from legibly.jobs.options import parse_region
    from legibly.jobs.planning import PIPE, require_pdf_output
    from legibly.jobs.text_file import with_text_files
    from legibly.restore import Settings, Verdict

    settings = Settings(clean, guess, tuple(map(parse_region, region or ())), scale)
    options = jobs.Options(settings, pages, password, overwrite, void_signatures, check, text, searchable)
    if output is None and inputs == [PIPE]:
        output = PIPE
    if output == PIPE and not check and (as_json or sys.stdout.isatty()):
        raise InputError("Standard output is taken by --json or is a terminal. Name an output with -o.")
    if output == PIPE and text and not check:
        raise InputError("--text writes a file beside the output, so name an output with -o.")
    network.set_threads(threads)

    verdicts: Counter[str] = Counter()
    files, earlier, done = 0, 0, 0
    with ExitStack() as stack:
        if PIPE in (*inputs, output):
            from legibly.jobs.pipes import piped

            work = stack.enter_context(piped(inputs, output, sys.stdin.buffer, sys.stdout.buffer))
        else:
            work = jobs.plan(inputs, output, password)
        if searchable and not check:
            require_pdf_output(work.tasks)
        loaded = open_model(model, value_range, predicts)
        if device != "cpu":
            with needs_extra("train"):
                from legibly.pytorch.placement import on_device
            loaded = on_device(loaded, device)
        if report:
            from legibly.jobs.report import csv_report

            tasks = with_text_files(work.tasks) if text else work.tasks
            add_to_report = stack.enter_context(csv_report(report, tasks, overwrite))
        show = stack.enter_context(progress_bar("Deblurring", len(work.tasks)))

        def on_page(task: "Task", number: int, count: int) -> None:
            nonlocal done
            done += number == count
            show(done + number % count / count, description=task.input.name)

        def on_progress(task: "Task", share: float) -> None:
            show(done + share, description=task.input.name)

        for result in jobs.run(work.tasks, loaded, options, on_page, on_progress=on_progress):
            files, earlier = files + 1, earlier + result.earlier
            verdicts.update(page.verdict for page in result.pages)
            _tell(result, as_json, text)
            if report:
                add_to_report(result)

    if files != 1 or work.own_outputs:
        notes = [
            f"{count if verdict is Verdict.FAILED else _counted(count, 'page')} {verdict}"
            for verdict in Verdict
            if (count := verdicts[verdict])
        ]
        summary = f"{_counted(files, 'file')}: {', '.join(notes) or 'nothing to do'}."
        summary += f" Done in an earlier run: {_counted(earlier, 'file')}." * bool(earlier)
        summary += f" Left out as Legibly's own output: {_counted(work.own_outputs, 'file')}." * bool(
            work.own_outputs
        )
        print(summary, file=sys.stderr)
    if verdicts[Verdict.FAILED]:
        raise typer.Exit(1)


def _tell(result: "FileResult", as_json: bool, text: bool) -> None:
    """JSON goes to standard output, and what is meant for people to standard error."""
    if as_json:
        print(*map(json.dumps, result.rows(text)), sep="\n", flush=True)
    if result.error:
        lines = [str(result.error)]
    elif as_json:
        return
    else:
        counts = Counter(page.verdict for page in result.pages)
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in counts.items())
        lines = [f"{result.input}: {verdicts if len(result.pages) > 1 else result.verdict}"]
        written = ", ".join(str(path) for path in (result.output, result.text_file) if path)
        lines[0] += f" -> {written}" * bool(written) + " (done earlier)" * result.earlier
        lines += (f"  {note}" for note in _notes(result))
    print(*map(printable, lines), sep="\n", file=sys.stderr)


def _notes(result: "FileResult") -> list[str]:
    """What a person should know about single pages. Pages with the same note share a line."""
    pages: dict[str, list[str]] = {}
    for page in result.pages:
        count = len(page.unreliable)
        boxes = ", ".join(map(str, page.unreliable)) if count <= 3 else f"{count} boxes, which --json lists"
        if note := page.reason + f", in {boxes}" * bool(count):
            pages.setdefault(note, []).append(str(page.page))
    if len(result.pages) == 1:
        return list(pages)
    return [f"page{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {note}" for note, numbers in pages.items()]


def _counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"
