import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from legibly.errors import InputError
from legibly.files.images import read_grey, read_pixels
from legibly.files.opening import open_document
from legibly.files.render import page_count, render_page
from tests.files.samples import difference, text_page, write_scan

SUFFIXES = [".png", ".jpg", ".tif", ".webp", ".bmp", ".gif", ".jp2", ".avif"]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_file_is_read_by_its_contents_not_its_name(tmp_path, suffix):
    text_page("RGB").save(tmp_path / f"page{suffix}")
    path = (tmp_path / f"page{suffix}").rename(tmp_path / "page.pdf")
    assert difference(read_grey(path) * 255, np.asarray(text_page())) < 4


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".pdf"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_a_truncated_file_is_refused(tmp_path, suffix, share):
    path = tmp_path / f"page{suffix}"
    text_page("RGB").save(path)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    with pytest.raises(InputError, match=r"page\.\w+ is (damaged or cut short|none of)"):
        read_pixels(path)


@pytest.mark.parametrize(
    ("contents", "message"), [(None, "does not exist"), (b"", "is empty"), (b"BMW", "is none of")]
)
def test_what_is_no_image_gets_its_own_sentence(tmp_path, contents, message):
    if contents is not None:
        (tmp_path / "page.png").write_bytes(contents)
    with pytest.raises(InputError, match=message):
        read_pixels(tmp_path / "page.png")


@pytest.mark.parametrize(("height", "allowed"), [(10_000, True), (10_001, False)])
def test_the_size_limit_is_checked_from_the_header(tmp_path, height, allowed):
    path = tmp_path / "page.png"
    text_page().save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", 25_000, height)
    data[29:33] = zlib.crc32(data[12:29]).to_bytes(4)
    path.write_bytes(data)
    if allowed:
        with open_document(path) as document:
            assert len(document) == 1
    else:
        with pytest.raises(InputError, match="the limit is 250,000,000"):
            read_pixels(path)


@pytest.mark.parametrize("suffix", [".png", ".tif", ".jp2"])
def test_random_damage_to_a_header_gives_pixels_or_one_sentence(tmp_path, rng, suffix):
    path = tmp_path / f"page{suffix}"
    text_page(size=(16, 16)).save(path, dpi=(300, 300))
    whole, refused = np.frombuffer(path.read_bytes(), np.uint8), 0
    for _ in range(150):
        damaged = whole.copy()
        damaged[rng.integers(8, min(len(whole), 150))] ^= 1 << rng.integers(8)
        path.write_bytes(damaged)
        try:
            assert read_pixels(path).ndim in (2, 3)
        except InputError:
            refused += 1
    assert 0 < refused < 150


def test_transparent_pixels_are_read_as_paper(tmp_path):
    Image.new("RGBA", (2, 1), (0, 0, 0, 0)).save(tmp_path / "clear.png")
    assert read_pixels(tmp_path / "clear.png").tolist() == [[[255] * 3] * 2]


def test_a_pdf_is_rendered_in_grey(tmp_path):
    path = write_scan(tmp_path / "scan.pdf", pages=2)
    assert page_count(path) == 2
    assert difference(render_page(path, 1, dpi=72), np.asarray(text_page())) < 1
