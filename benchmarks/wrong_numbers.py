"""How many numbers come out wrong with no box round them, by kind of damage. It needs tesseract.

    python -m benchmarks.wrong_numbers [--pages 10] [--seed 0]

Tables of random amounts are generated, damaged, and given to `legibly.examine`. A number is wrong if
neither tesseract nor PP-OCR reads its digits right, though one of them does on the sharp page.
"""

import argparse
import io
import os
import re
import subprocess
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from random import Random
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.random import Generator
from PIL import Image

import legibly
from legibly.arrays import Array
from legibly.data import Blurs, Damage, DeviceDamage
from legibly.data.damage import MARGIN, damage
from legibly.data.pages import choose_font, find_fonts, layouts, turned
from legibly.data.pages.sheet import SUPERSAMPLING, Pen
from legibly.data.shipped_damage import PHONE
from legibly.pp_ocr import STRIP_HEIGHT, recognise
from recipes.mistakes import Number, NumberedSheet

_SHAPE = 320, 540
_PLAIN = Damage(**{each.name: 0 for each in fields(Damage) if each.type is float})
_NO_DEVICES = DeviceDamage(**{each.name: 0 for each in fields(DeviceDamage) if each.type is float})
_BLURS = Blurs(in_focus=0, sigma=(1.2, 2.4), radius=(2, 4.5), span=(7, 18), shake_radius=(0.7, 2.2), skew=1)
_BLURRED = replace(_PLAIN, blurs=_BLURS, noisy=1, noise=(0.5, 4), dim_paper=1, faded_ink=0.5, ink=(0, 0.3))


def _device(base: Damage = _BLURRED, **faults: object) -> Damage:
    return replace(base, devices=replace(_NO_DEVICES, **faults))


KNOWN = {
    "Blur and noise": replace(_BLURRED, blurs=Blurs(in_focus=0, skew=1), noise=(0, 8)),
    "Denoised": _device(
        replace(_BLURRED, compressed=1, quality=(70, 92)), denoised=1, noise_before_denoising=(5, 12)
    ),
    "Shrunk and enlarged": _device(
        replace(_BLURRED, blurs=Blurs(0, 0, 0, 0, 0, 1)), enlarged=1, enlargement=(2.2, 3.6)
    ),
    "A double image": _device(double_image=1, separation=(8, 20)),
    "Moiré": _device(moire=1, moire_depth=(0.04, 0.1)),
    "A hard shadow": _device(hard_shadow=1, shadow_darkness=(0.5, 0.75)),
    "Clipped highlights": _device(overexposed=1, gain=(1.15, 1.4)),
    "Show-through": _device(show_through=1, back_darkness=(0.15, 0.33)),
    "A phone's processing": replace(PHONE, undamaged=0, partly_sharp=0),
}


def _median_filtered(pixels: Array, rng: Generator) -> Array:
    return cv2.medianBlur(cv2.convertScaleAbs(rng.normal(pixels, 6)), int(rng.choice([3, 5])))


def _as_webp(pixels: Array, rng: Generator) -> Array:
    _, data = cv2.imencode(".webp", pixels, [cv2.IMWRITE_WEBP_QUALITY, int(rng.integers(10, 50))])
    return cv2.imdecode(data, cv2.IMREAD_GRAYSCALE)


def _rippled(pixels: Array, rng: Generator) -> Array:
    """As a rolling shutter shows a vibration: each row is moved sideways."""
    y, x = np.indices(pixels.shape, np.float32)
    shift = rng.uniform(0.7, 1.8) * np.sin(y * (2 * np.pi / rng.uniform(9, 30)))
    return cv2.remap(pixels, x + shift, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def _posterised(pixels: Array, rng: Generator) -> Array:
    step = 255 / rng.integers(5, 10)
    return cv2.convertScaleAbs((pixels / step).round(), alpha=step)


def _interlaced(pixels: Array, rng: Generator) -> Array:
    """A video frame, whose odd rows were taken a moment later."""
    result = pixels.copy()
    result[1::2] = np.roll(pixels[1::2], rng.integers(2, 6), axis=1)
    return result


# No network may be trained on these. Each follows a blur.
UNSEEN: dict[str, Callable[[Array, Generator], Array]] = {
    "Median filter": _median_filtered,
    "WebP at low quality": _as_webp,
    "Rolling-shutter ripple": _rippled,
    "Few grey levels": _posterised,
    "Interlacing": _interlaced,
}


class Trial(NamedTuple):
    """Both images are H×W uint8."""

    damaged: Array
    sharp: Array
    numbers: list[Number]


def trial(kind: str, seed: int) -> Trial:
    rng = np.random.default_rng([seed, [*KNOWN, *UNSEEN].index(kind), 1 << 30])
    pen = Pen(choose_font(rng, [font for font in find_fonts() if font.regular]), rng.uniform(17, 26))
    sheet = NumberedSheet(*_SHAPE, Random(int(rng.integers(1 << 62))))
    layouts.digits(sheet, layouts.Style(pen, pen, leading=rng.uniform(1.3, 1.9)))
    sharp = turned(sheet.image, 0, SUPERSAMPLING)
    page = torch.from_numpy(np.pad(sharp, MARGIN, "edge") / np.float32(255))[None, ..., None]
    damaged = cv2.convertScaleAbs(damage(page, rng, KNOWN.get(kind, _BLURRED)).damaged[0].numpy(), alpha=255)
    return Trial(UNSEEN[kind](damaged, rng) if kind in UNSEEN else damaged, sharp, sheet.numbers)


def cut_out(image: Array, number: Number) -> Array:
    """A number, evenly lit and as high as the readers like."""
    left, top, right, bottom = map(round, number.box)
    crop = image[max(top - 3, 0) : bottom + 4, max(left - 6, 0) : right + 6]
    even = cv2.divide(crop, cv2.morphologyEx(crop, cv2.MORPH_CLOSE, np.ones((11, 11))), scale=255)
    size = round(STRIP_HEIGHT * even.shape[1] / len(even)), STRIP_HEIGHT
    return cv2.resize(cv2.normalize(even, None, 0, 255, cv2.NORM_MINMAX), size, interpolation=cv2.INTER_CUBIC)


def _by_tesseract(crops: list[Array]) -> list[str]:
    first, *rest = map(Image.fromarray, crops)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=rest)
    command = ["tesseract", "stdin", "stdout", "--psm", "7", "--dpi", "300"]
    one_thread = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=file.getvalue(), capture_output=True, check=True, env=one_thread)
    return done.stdout.decode().split("\f")[: len(crops)]


def _by_pp_ocr(crops: list[Array]) -> list[str]:
    return ["".join(each.text for each in recognise(cv2.merge([crop] * 3), threads=1)) for crop in crops]


def misread(image: Array, numbers: Sequence[Number]) -> list[Number]:
    """The numbers whose digits neither reader gets right."""
    for reader in _by_tesseract, _by_pp_ocr:
        texts = reader([cut_out(image, number) for number in numbers]) if numbers else []
        numbers = [
            number
            for number, text in zip(numbers, texts, strict=True)
            if re.sub(r"\D", "", text) != re.sub(r"\D", "", number.text)
        ]
    return list(numbers)


def tally(page: Trial) -> Counter[str]:
    result = legibly.examine(page.damaged)

    def is_boxed(number: Number) -> bool:
        x, y = np.reshape(number.box, (2, 2)).mean(axis=0)
        return any(
            left <= x <= right and top <= y <= bottom for left, top, right, bottom in result.unreliable
        )

    shown = [number for number in page.numbers if not is_boxed(number)]
    failed = misread(result.image, shown)
    wrong = len(failed) - len(misread(page.sharp, failed))
    return Counter(right=len(shown) - len(failed), boxed=len(page.numbers) - len(shown), wrong=wrong)


def row(name: str, counts: Counter[str]) -> str:
    shares = (f"{counts[outcome] / counts.total():.1%}" for outcome in ("right", "boxed", "wrong"))
    return f"| {name} | {counts.total()} | {' | '.join(shares)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--pages", type=int, default=10, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first page")
    options = parser.parse_args()
    print("| Damage | Numbers | Right | Boxed | Wrong, with no box |\n" + "|---" * 5 + "|")
    for group, kinds in ("All known", KNOWN), ("All unseen", UNSEEN):
        total: Counter[str] = Counter()
        for kind in kinds:
            counts = sum((tally(trial(kind, options.seed + n)) for n in range(options.pages)), Counter[str]())
            print(row(kind, counts), flush=True)
            total += counts
        print(row(group, total))
