"""What tesseract reads, and how far that is from the truth."""

import io
import os
import shutil
import subprocess
from collections.abc import Sequence

import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from legibly.arrays import Array
from legibly.errors import LegiblyError
from legibly.kernels.pool import in_parallel


def has_tesseract() -> bool:
    return shutil.which("tesseract") is not None


def read_all(images: Sequence[Array]) -> list[str]:
    """`read` each image, several at once."""
    return in_parallel(lambda index: read(images[index]), len(images)) if images else []


def character_error_rate(texts: Sequence[str], truths: Sequence[str]) -> float:
    """Edits for each true character, in percent."""
    return 100 * sum(map(Levenshtein.distance, texts, truths)) / sum(map(len, truths))


def as_png(image: Array) -> bytes:
    """An H×W×C image in 0..1 as an 8-bit file."""
    pixels = np.rint(image.clip(0, 1) * 255).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels if pixels.shape[2] == 3 else pixels[..., 0]).save(file, "PNG")
    return file.getvalue()


def read(image: Array) -> str:
    """The text in an H×W×C image in 0..1, with single spaces between its words."""
    result = subprocess.run(
        ["tesseract", "stdin", "stdout", "--psm", "6"],
        input=as_png(image),
        capture_output=True,
        env={**os.environ, "OMP_THREAD_LIMIT": "1"},  # its own threads only slow it down
        check=False,
    )
    if result.returncode:
        reason = " ".join(result.stderr.decode(errors="replace").split())
        raise LegiblyError(f"tesseract failed, and --no-ocr does without it. It says: {reason}")
    return " ".join(result.stdout.decode(errors="replace").split())
