"""`legibly evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from legibly.cli.models import SHIPPED, Device, Predicts, Threads, ValueRange, open_model
from legibly.cli.progress import printable, progress_bar
from legibly.errors import OutputError, needs_extra


def evaluate(
    dataset: Annotated[Path, typer.Argument(help="A folder from `legibly dataset`.")],
    model: Annotated[
        list[str] | None,
        typer.Option(help="A model file, a run's folder, a .mat or `shipped`, the default. May be repeated."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a line of JSON for each method.")] = False,
    report: Annotated[
        Path | None, typer.Option(help="Write an HTML page with the best and worst crops.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the report if it exists.")] = False,
    ocr: Annotated[bool, typer.Option(help="Find the character error rate with tesseract.")] = True,
    value_range: ValueRange = None,
    predicts: Predicts = None,
    device: Device = "cpu",
    threads: Threads = None,
) -> None:
    """Score models on a dataset's validation pairs, beside the input and an unsharp mask."""
    if report and report.exists() and not overwrite:
        raise OutputError(f"{report} already exists. Pass --overwrite to replace it.")
    from legibly import set_threads
    from legibly.files.atomic import check_writable, writing

    if report:
        check_writable(report)
    with needs_extra("train"):
        from legibly.pytorch.placement import on_device
        from legibly.training.comparison import compare
        from legibly.training.report import as_html, table_rows

    set_threads(threads)
    names = model or [SHIPPED]
    # The range and the prediction are for the .mat files, or failing those the .onnx. Others refuse them.
    mat, onnx = ([name for name in names if name.lower().endswith(end)] for end in (".mat", ".onnx"))
    foreign = mat or onnx or names
    models = {
        printable(name): on_device(
            open_model(name, value_range, predicts) if name in foreign else open_model(name), device
        )
        for name in names
    }
    with progress_bar("Evaluating", 1) as show:
        scores = compare(dataset, models, read_text=ocr, on_step=show)

    if as_json:
        for score in scores:
            print(json.dumps({key: getattr(score, key) for key in ("name", "psnr", "ssim", "cer")}))
    else:
        rows = table_rows(scores)
        width = max(len(name) for name, *_ in rows)
        for name, *numbers in rows:
            print(name.ljust(width), *(number.rjust(10) for number in numbers))
    if report:
        with writing(report) as temporary:
            temporary.write_text(as_html(printable(str(dataset)), scores), encoding="utf-8")
