"""Image streams on which viewers disagree."""

import io

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import ImageOps

from tests.files.samples import (
    add_page,
    difference,
    image_stream,
    look,
    marked,
    rendered,
    rewrite,
    text_page,
    tool,
)


def write_pdf(path, image, format, without=(), **entries):
    with pikepdf.new() as pdf:
        image.save(buffer := io.BytesIO(), format, quality=95)
        stream = image_stream(pdf, image, **entries)
        codec = pikepdf.Name.DCTDecode if format == "JPEG" else pikepdf.Name.JPXDecode
        stream.write(buffer.getvalue(), filter=codec)
        for key in without:
            del stream[key]
        add_page(pdf, Scan=stream)
        pdf.save(path)
    return path


def in_ghostscript(path):
    return look(io.BytesIO(tool("gs", "-q", "-sDEVICE=ppmraw", "-r72", "-o", "-", path)))


def in_pdfium(path):
    with pypdfium2.PdfDocument(path) as pdf:
        return np.array(pdf[0].render().to_pil().convert("RGB"))


@pytest.mark.parametrize("viewer", [rendered, in_ghostscript, in_pdfium])
@pytest.mark.parametrize("without", [[], ["/ColorSpace"]])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_inverted_jpeg_2000_looks_in_each_viewer_as_it_did(tmp_path, mode, without, viewer):
    page, output = text_page(mode), tmp_path / "out.pdf"
    source = write_pdf(
        tmp_path / "in.pdf", ImageOps.invert(page), "JPEG2000", without, Decode=[1, 0] * len(mode)
    )
    ((seen,),) = rewrite(source, output)
    assert np.array_equal(seen, page)
    before, after = viewer(source), viewer(output)
    assert difference(after[20:], before[20:]) < 2
    assert difference(after[:14, :30], before[:14, :30]) > 200


@pytest.mark.parametrize("format", ["JPEG", "JPEG2000"])
@pytest.mark.parametrize("size", [(96, 68), (96, 79), (96, 60), (104, 64), (94, 70)])
def test_a_picture_rounded_to_whole_blocks_gets_the_stated_size(tmp_path, format, size):
    source = write_pdf(tmp_path / "in.pdf", text_page("RGB", size), format, Width=96, Height=64)
    ((seen,),) = rewrite(source, tmp_path / "out.pdf")
    assert difference(seen, np.asarray(text_page("RGB"))) < 3
    assert difference(in_pdfium(tmp_path / "out.pdf"), marked(seen)) < 3


def test_a_picture_of_quite_another_size_is_passed_through(tmp_path):
    source = write_pdf(tmp_path / "in.pdf", text_page("RGB", (96, 128)), "JPEG", Width=96, Height=64)
    assert rewrite(source, tmp_path / "out.pdf") == ["the scan is not of the size that the PDF states"]
