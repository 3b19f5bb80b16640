"""A comparison as a table, and as one HTML page that needs no other file."""

import base64
from collections.abc import Sequence
from html import escape

from legibly.figures.tables import html_table
from legibly.training.comparison import Crop, MethodScore
from legibly.training.ocr import as_png

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>Legibly: evaluation</title>
<style>
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .3rem 1rem; border-bottom: 1px solid #ccc; text-align: right }
tr > :first-child { text-align: left; overflow-wrap: anywhere }
figure { display: inline-block; margin: 0 1rem 1rem 0 }
img { width: 9.5rem; margin-right: 2px; border: 1px solid #ccc; image-rendering: pixelated }
</style>
"""


def table_rows(scores: Sequence[MethodScore]) -> list[list[str]]:
    """The titles, then a row for each score."""
    rows = [["method", "PSNR (dB)", "SSIM", "CER (%)"]]
    rows += [[s.name, f"{s.psnr:.2f}", f"{s.ssim:.4f}", f"{s.cer or 0:.1f}"] for s in scores]
    return [row[:3] for row in rows] if scores[0].cer is None else rows


def as_html(title: str, scores: Sequence[MethodScore]) -> str:
    legend = "Each example shows the damaged crop, the result and the sharp crop, with the gain in PSNR."
    parts = [f"{_HEAD}<h1>Evaluation on {escape(title)}</h1>", html_table(table_rows(scores), legend)]
    for score in scores:
        for heading, crops in {"best": score.best, "worst": score.worst}.items():
            if crops:
                parts += [f"<h2>{escape(score.name)}: {heading}</h2>", *map(_figure, crops)]
    return "\n".join([*parts, "</html>\n"])


def _figure(crop: Crop) -> str:
    images = "".join(
        f'<img alt="{name}" src="data:image/png;base64,{base64.b64encode(as_png(image)).decode()}">'
        for name, image in zip(("damaged", "result", "sharp"), crop.images, strict=True)
    )
    return f"<figure>{images}<figcaption>{crop.gain:+.2f} dB</figcaption></figure>"
