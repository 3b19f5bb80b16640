"""What a batch costs beyond the work that it cannot avoid.

    python -m benchmarks.batches folder|scan [--count N] [--dpi N] [--model FILE]

Times the whole process `legibly deblur`, and a bare loop over the same pages that decodes,
restores and encodes each once, in memory.
"""

import argparse
import io
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import imagecodecs
import numpy as np
import pikepdf
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from legibly.network import load
from legibly.restore import restore, restorer_for

A4 = 8.27, 11.69  # inches
DISTINCT = 5  # pages that are drawn; the rest repeat them


def blurred_page(size, dpi, seed):
    """Ten-point random words, out of focus, with a sensor's noise."""
    rng = np.random.default_rng(seed)
    image = Image.new("L", size, 235)
    font = ImageFont.load_default(dpi * 10 / 72)
    margin = min(size) // 10
    for top in range(margin, size[1] - margin, dpi // 5):
        line = "".join(rng.choice(list("etaoinshrdlucmfw0123    "), (size[0] - 2 * margin) * 16 // dpi))
        ImageDraw.Draw(image).text((margin, top), line, 30, font)
    blurred = np.asarray(image.filter(ImageFilter.GaussianBlur(dpi / 100)))
    return (blurred + rng.normal(0, 1.5, blurred.shape)).clip(0, 255).astype(np.uint8)


def encode_png(pixels):
    options = {"filter": imagecodecs.PNG.FILTER.UP, "strategy": imagecodecs.PNG.STRATEGY.RLE}
    return imagecodecs.png_encode(pixels, level=1, **options)


def encode_jpeg(pixels):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=85, optimize=True)
    return buffer.getvalue()


def write_folder(path, pages, size):
    path.mkdir()
    for index, data in enumerate(pages):
        (path / f"{index}.png").write_bytes(data)


def write_scan(path, pages, size):
    name = pikepdf.Name
    with pikepdf.new() as pdf:
        for data in pages:
            page = pdf.add_blank_page(page_size=(595, 842))
            image = pdf.make_stream(
                data, Subtype=name.Image, Filter=name.DCTDecode, Width=size[0], Height=size[1]
            )
            image.ColorSpace, image.BitsPerComponent = name.DeviceGray, 8
            page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Scan=image))
            page.Contents = pdf.make_stream(b"595 0 0 842 0 0 cm /Scan Do")
        pdf.save(path)


def bare_loop(pages, encode, model):
    seconds = Counter()

    def timed(stage, function, *arguments):
        start = time.perf_counter()
        result = function(*arguments)
        seconds[stage] += time.perf_counter() - start
        return result

    decode = imagecodecs.png_decode if encode is encode_png else imagecodecs.jpeg8_decode
    restorer = restorer_for(model)
    restore(decode(pages[0]), restorer)  # warm
    for data in pages:
        restored = timed("network", restore, timed("decoding", decode, data), restorer)
        timed("encoding", encode, restored.image)
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["folder", "scan"])
    parser.add_argument("--count", type=int, help="default: 1,000 images of 320×240, or 200 A4 pages")
    parser.add_argument("--dpi", type=int, default=150)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    if arguments.kind == "folder":
        count, size, encode, write, suffix = 1000, (320, 240), encode_png, write_folder, ""
    else:
        size = tuple(round(inches * arguments.dpi) for inches in A4)
        count, encode, write, suffix = 200, encode_jpeg, write_scan, ".pdf"
    distinct = [encode(blurred_page(size, arguments.dpi, seed)) for seed in range(DISTINCT)]
    pages = [distinct[index % DISTINCT] for index in range(arguments.count or count)]

    # Half of the bare loop runs before the command and half after, since a machine's speed drifts.
    model = load(arguments.model)
    seconds = bare_loop(pages[0::2], encode, model)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "in" + suffix), Path(folder, "out" + suffix)
        write(source, pages, size)
        command = [sys.executable, "-m", "legibly", "deblur", source, "-o", output]
        command += ["--model", arguments.model] if arguments.model else []
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        whole = time.perf_counter() - start
    seconds += bare_loop(pages[1::2], encode, model)

    stages = ", ".join(f"{stage} {value:.2f} s" for stage, value in seconds.items())
    print(f"{len(pages)} pages of {size[0]}×{size[1]}. Bare loop: {stages}.")
    print(f"legibly deblur: {whole:.2f} s, {whole / seconds.total():.2f} times the bare loop.")


if __name__ == "__main__":
    main()
