"""Accuracy and time on whole phone photos, through the command. It needs tesseract.

    python -m benchmarks.photos FOLDER [--pdfs PDFS]

If FOLDER does not exist, simulated photos are made there, of generated pages or of pages of the PDFs.
It holds blurred/KIND/NAME.jpg, and truth/KIND/NAME.json with the sheet's `text`, its `size`, and the
`homography` that takes it into the photo.
"""

import argparse
import json
import re
import subprocess
import tempfile
import unicodedata
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random

import cv2
import numpy as np
from numpy.random import Generator

from benchmarks.commands import LEGIBLY, measure
from legibly.arrays import Array
from legibly.data.pages import choose_font, find_fonts, layouts
from legibly.data.pages.sheet import Pen, Sheet
from legibly.network import thread_count
from legibly.training import ocr
from recipes.scenes.originals import Material, Original, original_of, read_pdf_page, till_receipt
from recipes.scenes.phone import SHOTS, photograph

_LEAST_WORDS = 250  # on a page of a PDF


def words(text: str) -> Counter[str]:
    """Words and numbers, in no order, so that the layout does not count."""
    joined = re.sub(r"-\s+|[\x02\ufffe]", "", unicodedata.normalize("NFKC", text))
    return Counter(re.findall(r"\d+\.\d+|\w{2,}", joined))


def words_missed(photo: Array, truth: dict) -> float:
    """The share of the words that tesseract misses in a grey photo, once it is squared and evenly lit."""
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    page = cv2.warpPerspective(photo, np.array(truth["homography"]), truth["size"], flags=flags)[
        30:-30, 30:-30
    ]
    paper = cv2.morphologyEx(page[::8, ::8], cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    even = page / cv2.resize(cv2.blur(paper.astype(np.float32), (9, 9)), page.shape[::-1]).clip(min=1)
    expected = words(truth["text"])
    return (expected - words(ocr.read(0.96 * even[..., None]))).total() / expected.total()


def generated_page(rng: Generator) -> Original:
    """A4 at about 300 dpi, in ten-point type."""
    pen = Pen(choose_font(rng, [font for font in find_fonts() if font.regular]), 14)
    sheet = Sheet(1169, 827, Random(int(rng.integers(1 << 62))))
    layouts.prose(sheet, WideMargins(pen, pen))
    return original_of(sheet)


class WideMargins(layouts.Style):
    margin = 90


def sheet_for(kind: str, rng: Generator, pdfs: Sequence[Path]) -> Original:
    if kind == "receipt":
        return till_receipt(rng, Material([font for font in find_fonts() if font.regular]))
    while pdfs:
        page = read_pdf_page(pdfs[rng.integers(len(pdfs))], int(rng.integers(1000)))
        if words(page.text).total() >= _LEAST_WORDS:
            return page
    return generated_page(rng)


def make_photos(folder: Path, pdfs: Sequence[Path], count: int, seed: int) -> None:
    for number, (kind, shot) in enumerate(SHOTS.items()):
        for part in "blurred", "truth":
            (folder / part / kind).mkdir(parents=True)
        for index in range(count):
            rng = np.random.default_rng([seed, number, index])
            sheet = sheet_for(kind, rng, pdfs)
            photo = photograph(rng, sheet, shot)
            truth = {
                "text": sheet.text,
                "size": sheet.pixels.shape[::-1],
                "homography": photo.homography.tolist(),
            }
            (folder / "blurred" / kind / f"{index:02}.jpg").write_bytes(photo.jpeg)
            (folder / "truth" / kind / f"{index:02}.json").write_text(json.dumps(truth))


def row(kind: Path, scratch: Path) -> str:
    """Each photo has a process of its own, so its time includes Python's start."""
    photos = sorted(kind.glob("*.jpg"))
    outputs = [scratch / f"{kind.name}-{photo.name}" for photo in photos]
    costs = [
        measure(*LEGIBLY, "deblur", photo, "-o", output)
        for photo, output in zip(photos, outputs, strict=True)
    ]
    # A second run only repeats the verdicts of the first.
    again = (
        [*LEGIBLY, "deblur", photo, "-o", output, "--json"]
        for photo, output in zip(photos, outputs, strict=True)
    )
    verdicts = Counter(json.loads(subprocess.check_output(command))["verdict"] for command in again)
    truths = [
        json.loads((kind.parents[1] / "truth" / kind.name / f"{photo.stem}.json").read_bytes())
        for photo in photos
    ]

    def missed(paths: list[Path]) -> Array:
        with ThreadPoolExecutor(thread_count()) as pool:
            images = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths)
            return 100 * np.array(list(pool.map(words_missed, images, truths)))

    before, after, seconds = missed(photos), missed(outputs), np.array([cost["ms"] for cost in costs]) / 1000
    cells = (
        kind.name,
        f"{before.mean():.1f} → {after.mean():.1f}",
        f"{after.max():.1f}",
        ", ".join(f"{count} `{verdict}`" for verdict, count in sorted(verdicts.items())),
        f"{seconds.mean():.1f} s",
        f"{seconds.max():.1f} s",
        f"{max(cost['MB'] for cost in costs):.0f} MB",
    )
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pdfs", type=Path, help="a folder of PDFs to photograph")
    parser.add_argument("--count", type=int, default=3, help="photos of each kind")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not options.folder.exists():
        pdfs = sorted(options.pdfs.glob("*.pdf")) if options.pdfs else []
        make_photos(options.folder, pdfs, options.count, options.seed)
    print(
        "| Kind | Words missed in %, before → after | Worst | Verdicts | Mean time | Longest | Peak memory |"
    )
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for kind in sorted((options.folder / "blurred").iterdir()):
            print(row(kind, Path(scratch)), flush=True)
