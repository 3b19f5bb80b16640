"""Pages to test with, and readers that share no code with ours."""

import io
import json
import shutil
import subprocess
import zlib

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageFont, ImageOps

from legibly.files import formats, xmp
from legibly.files.document import Unexamined
from legibly.files.opening import open_document

SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def text_page(mode="L", size=(96, 64), font_size=14):
    """Dark red words on cream paper, which no turn or flip leaves the same."""
    image = Image.new("RGB", size, (250, 245, 230))
    words = "Invoice 4711\nTotal due 38.50"
    ImageDraw.Draw(image).text((4, 22), words, (90, 10, 20), ImageFont.load_default(font_size))
    return image.convert(mode, palette=Image.Palette.ADAPTIVE)


def marked(pixels):
    """A stand-in for restoring: a black block at the top left."""
    result = pixels.copy()
    result[:16, :32] = 0
    return result


def rewrite(source, output, change=marked, password="", pages=None):
    """Put `change` of every scan back, and save. Returns for each page its scans, or why it has none."""
    seen = []
    with open_document(source, password) as document, output.open("w+b") as file:
        for index in pages or range(len(document)):
            try:
                scans = document.scans(index)
            except Unexamined as reason:
                seen.append(str(reason))
                continue
            seen.append([scan.pixels for scan in scans])
            for scan in scans:
                scan.put_back(change(scan.pixels))
        document.save(
            file, formats.by_name(output), xmp.with_provenance(document.xmp, {"Verdict": "restored"})
        )
    return seen


def look(path):
    """What Pillow shows of an 8-bit file: upright RGB."""
    with Image.open(path) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def difference(a, b):
    assert a.shape == b.shape
    return np.abs(a.astype(float) - b).mean()


def tool(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    return subprocess.run(command, capture_output=True, check=True).stdout


def exiftool(path):
    return json.loads(tool("exiftool", "-j", "-n", "-G0", path))[0]


def rendered(path, page=1, password=""):
    """What poppler shows of a page, at one pixel a point."""
    options = "-r", "72", "-f", str(page), "-l", str(page), "-cropbox", "-upw", password
    return look(io.BytesIO(tool("pdftoppm", *options, path)))


def image_stream(pdf, image, jpeg=False, **entries):
    space = {"1": "/DeviceGray", "L": "/DeviceGray", "RGB": "/DeviceRGB", "CMYK": "/DeviceCMYK"}
    buffer = io.BytesIO()
    if jpeg:
        image.save(buffer, "JPEG", quality=90)
    described = {
        "Subtype": pikepdf.Name.Image,
        "Width": image.width,
        "Height": image.height,
        "BitsPerComponent": 1 if image.mode == "1" else 8,
        "ColorSpace": pikepdf.Name(space.get(image.mode, "/DeviceGray")),
        "Filter": pikepdf.Name.DCTDecode if jpeg else pikepdf.Name.FlateDecode,
    }
    return pdf.make_stream(buffer.getvalue() or zlib.compress(image.tobytes(), 0), **described | entries)


def add_page(pdf, content="q 96 0 0 64 0 0 cm /Scan Do Q", size=(96, 64), **objects):
    page = pdf.add_blank_page(page_size=size)
    font = pikepdf.Dictionary(
        Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica
    )
    page.Resources = pikepdf.Dictionary(
        XObject=pikepdf.Dictionary(**objects), Font=pikepdf.Dictionary(F=font)
    )
    page.Contents = pdf.make_stream(content.encode())
    return page


def write_scan(path, pages=1, **options):
    with pikepdf.new() as pdf:
        for _ in range(pages):
            add_page(pdf, Scan=image_stream(pdf, text_page()))
        pdf.save(path, **options)
    return path


def write_pages(folder, *names):
    """A page of text under each name. Those named "blank" have none."""
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        image = Image.new("L", (96, 64), 255) if "blank" in name else text_page()
        image.save(folder / name, Image.registered_extensions().get((folder / name).suffix.lower(), "PNG"))
    return folder


def contents(folder):
    """Every file under the folder that is not hidden, and its bytes."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
