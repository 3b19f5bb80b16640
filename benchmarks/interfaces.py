"""Times each feature through Python, the command and the page's endpoint, and prints a Markdown table.

    python -m benchmarks.interfaces [WORD]

WORD keeps the rows that contain it. Python and the server are already running, while the command's time
and memory are its whole process's. A figure is the median of up to three runs, as many as fit in 5 seconds.
"""

import contextlib
import io
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

import legibly
from benchmarks.batches import A4, blurred_page, encode_jpeg, write_scan
from benchmarks.commands import LEGIBLY, measure
from legibly import jobs
from legibly.data.build import from_pages
from legibly.network import table
from legibly.network.formats.onnx.export import export_onnx
from legibly.restore import RestoreSettings
from legibly.teaching.notebooks import write_notebooks
from legibly.training.comparison import compare

OUT = Path("out")  # emptied before each run, or the work would be skipped as done
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def photo(path, size, seed=0):
    """Blue ink on cream paper."""
    grey = blurred_page(size, max(120, size[1] // 11), seed)
    tinted = grey[..., None] * [1, 0.95, 0.7] + [0, 5, 50]
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(tinted.astype(np.uint8)).save(path, quality=90)
    return path


def scan(path, count, dpi):
    size = tuple(round(inches * dpi) for inches in A4)
    pages = [blurred_page(size, dpi, seed) for seed in range(count)]
    if path.suffix == ".pdf":
        write_scan(path, map(encode_jpeg, pages), size)
    else:
        first, *rest = map(Image.fromarray, pages)
        first.save(path, save_all=True, append_images=rest, compression="tiff_lzw")
    return path


def deblurring(model, address):
    """Rows of a feature, an input, a Python function, the command's arguments and a request."""

    def row(feature, size, source, clean=False):
        def python():
            for result in jobs.run(
                jobs.plan([source], OUT).tasks, model, jobs.Options(RestoreSettings(clean))
            ):
                if result.error:
                    raise result.error

        def page():
            for file in sorted(source.iterdir()) if source.is_dir() else [source]:
                with fetch(f"{address}deblur?clean={clean}", file.read_bytes()) as response:
                    (OUT / file.name).write_bytes(response.read())

        return feature, size, python, ["deblur", source, "-o", OUT, *["--clean"] * clean], page

    for size in (800, 600), (4000, 3000):
        source = photo(Path("photo.jpg"), size)
        yield row("A colour JPEG", "{}×{}".format(*size), source)
        yield row("The same with `--clean`", "{}×{}".format(*size), source, clean=True)
    for feature, name in ("A grey TIFF", "scan.tif"), ("A scanned PDF", "scan.pdf"):
        for count, dpi in (2, 100), (4, 300):
            yield row(feature, f"{count} A4 pages at {dpi} dpi", scan(Path(name), count, dpi))
    for count in 4, 30:
        for seed in range(count):
            photo(Path(f"photos/{seed}.jpg"), (640, 480), seed)
        yield row("A folder", f"{count} JPEGs, 640×480", Path("photos"))


def learning(model):
    for pages, network, crops in (4, "small", 128), (30, "unet", 1024):
        size, data = f"{pages} generated pages", Path(f"pages-{pages}")
        make = partial(from_pages, [], generated=pages)
        make(data)
        yield "`dataset`", size, partial(make, OUT), ["dataset", "--generated", pages, "-o", OUT], None
        yield (
            "`train`",
            f"`{network}`, {crops:,} crops of those",
            partial(legibly.train, network, data, run=OUT, epochs=1, epoch_size=crops),
            ["train", data, "--network", network, "--run", OUT, "--epochs", 1, "--epoch-size", crops],
            None,
        )
        yield "`evaluate`, with OCR", size, partial(compare, data, {"": model}), ["evaluate", data], None
    onnx = OUT / "model.onnx"
    yield "`export`", "The shipped model", partial(export_onnx, model, onnx), ["export", "-o", onnx], None
    yield "`describe`", "The shipped model", partial(table.describe, model.network), ["describe"], None
    yield "`lessons`", "Four notebooks", lambda: list(write_notebooks(OUT)), ["lessons", OUT], None


def timed(function):
    start = time.perf_counter()
    with contextlib.redirect_stdout(io.StringIO()):
        function()
    return {"ms": 1000 * (time.perf_counter() - start)}


def cell(run):
    costs = []
    while len(costs) < 3 and sum(cost["ms"] for cost in costs) < 5000:
        shutil.rmtree(OUT, ignore_errors=True)
        OUT.mkdir()
        costs.append(run())
    memory = f", {costs[-1]['MB']:.0f} MB" if "MB" in costs[-1] else ""
    return f"{statistics.median(cost['ms'] for cost in costs) / 1000:.2f} s{memory}"


def main(word=""):
    serve = [*LEGIBLY, "serve", "--no-browser", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        subprocess.Popen(serve, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server,
        contextlib.ExitStack() as stack,
    ):
        stack.callback(server.terminate)
        model, address = legibly.load(), server.stdout.readline().strip()
        print("| Feature | Input | Python | Command | Page |\n|---|---|---|---|---|")
        for rows in deblurring(model, address), learning(model):
            for feature, size, python, arguments, page in rows:
                if word in f"{feature} {size}":
                    cells = [cell(partial(timed, python)), cell(partial(measure, *LEGIBLY, *arguments))]
                    cells.append(cell(partial(timed, page)) if page else "")
                    print(f"| {feature} | {size} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
