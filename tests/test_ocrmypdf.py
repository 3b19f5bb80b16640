import shutil
import sys

import pytest
from PIL import ImageOps

from legibly.network import Model, chain, save
from tests.files.samples import text_page, tool


def test_ocrmypdf_recognises_the_restored_page(tmp_path):
    """The page is too faint to read, and the network has learnt to stretch its contrast."""
    pytest.importorskip("ocrmypdf")
    if not shutil.which("tesseract"):
        pytest.skip("needs tesseract")
    network = chain([(1, 1, 1, 1)])
    network.weights["prediction.filters"][:] = 255
    save(Model(network), tmp_path / "model.safetensors")
    page = ImageOps.autocontrast(text_page(size=(600, 200), font_size=48))
    page = page.point(lambda value: 254 + (value > 128))
    page.paste(0, (0, 170, 600, 200))  # beside true black, Tesseract takes the text for paper
    page.save(tmp_path / "faint.png", dpi=(200, 200))

    def recognise(*options):
        command = (
            sys.executable,
            "-m",
            "ocrmypdf",
            "--output-type",
            "pdf",
            "--optimize",
            "0",
            "--jobs",
            "1",
            *options,
        )
        tool(*command, tmp_path / "faint.png", tmp_path / "out.pdf")
        return tool("pdftotext", tmp_path / "out.pdf", "-").decode().split()

    plugin = "--plugin", "legibly.ocrmypdf", "--legibly-model", tmp_path / "model.safetensors"
    assert recognise(*plugin) == ["Invoice", "4711", "Total", "due", "38.50"]
    assert "4711" not in recognise()
