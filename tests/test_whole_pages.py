"""The main promise: full-sized pages go through the command with the shipped model, and OCR reads them."""

import json
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import legibly
from benchmarks.photos import generated_page, words, words_missed
from legibly.data.blurs import disc
from legibly.files.render import render_page
from legibly.training import ocr
from recipes.scenes.phone import Shot, photograph
from tests.restore.samples import stored

needs_tesseract = pytest.mark.skipif(not ocr.has_tesseract(), reason="needs tesseract")


def deblur(source, output):
    command = [sys.executable, "-m", "legibly", "deblur", source, "-o", output, "--json"]
    return [json.loads(row)["verdict"] for row in subprocess.check_output(command).splitlines()]


@needs_tesseract
def test_a_shaken_phone_photo_is_read_and_its_desk_is_left_alone(tmp_path, rng):
    sheet = generated_page(rng)
    photo = photograph(rng, sheet, Shot(defocus=(2, 3), shake=(28, 28), size=(0.78, 0.78)))
    (tmp_path / "in.jpg").write_bytes(photo.jpeg)
    assert deblur(tmp_path / "in.jpg", tmp_path / "out.png") == ["restored"]

    truth = {"text": sheet.text, "size": sheet.pixels.shape[::-1], "homography": photo.homography}
    before, after = (np.asarray(Image.open(tmp_path / name).convert("L")) for name in ("in.jpg", "out.png"))
    assert (
        words_missed(before[::2, ::2], truth | {"homography": np.diag([0.5, 0.5, 1]) @ photo.homography})
        > 0.5
    )
    assert words_missed(after, truth) < 0.06
    desk = cv2.warpPerspective(np.ones_like(sheet.pixels), photo.homography, before.shape[::-1]) == 0
    np.testing.assert_array_equal(after[desk], before[desk])


@needs_tesseract
def test_a_pdf_of_a4_pages_is_read(tmp_path, rng):
    sheets = [generated_page(rng) for _ in range(2)]
    first, second = (
        Image.fromarray(stored(cv2.filter2D(0.95 / 255 * sheet.pixels, -1, disc(radius))))
        for sheet, radius in zip(sheets, (4, 8), strict=True)
    )
    first.save(tmp_path / "in.pdf", resolution=300, save_all=True, append_images=[second], quality=90)
    assert deblur(tmp_path / "in.pdf", tmp_path / "out.pdf") == ["restored", "restored"]
    texts = ocr.read_all([render_page(tmp_path / "out.pdf", index, 300)[..., None] / 255 for index in (0, 1)])
    for sheet, text in zip(sheets, texts, strict=True):
        assert (words(sheet.text) - words(text)).total() < 0.04 * words(sheet.text).total()


def test_text_on_the_tiles_seams_is_as_sharp_as_the_rest(rng):
    sharp = cv2.resize(generated_page(rng).pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) / 255
    result = legibly.examine(stored(cv2.filter2D(sharp, -1, disc(3.5))))
    seams = np.zeros(sharp.shape, np.uint8)
    for (left, top, right, bottom), _, _ in result.kernels:
        cv2.rectangle(seams, (left, top), (right, bottom), 1, 12)
    assert len(result.kernels) > 12
    error, near_ink = (result.image / 255 - sharp) ** 2, cv2.blur(sharp, (5, 5)) < 0.9
    assert error[near_ink & (seams == 1)].mean() < 1.25 * error[near_ink & (seams == 0)].mean()
