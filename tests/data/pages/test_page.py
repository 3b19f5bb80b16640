import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from rapidfuzz.distance import Levenshtein

from legibly.data.pages import KINDS, find_fonts, generate_page, varied_page
from legibly.errors import InputError


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_follows_its_seed_at_any_shape(kind):
    first, again, other = (generate_page(seed, kind, (200, 330), 12) for seed in (1, 1, 2))
    assert first.pixels.shape == (200, 330) and first.pixels.dtype == np.uint8 and first.pixels.std() > 10
    assert np.array_equal(first.pixels, again.pixels) and not np.array_equal(first.pixels, other.pixels)
    assert generate_page(0, kind, (30, 30), 10).pixels.shape == (30, 30)


@pytest.mark.skipif(not shutil.which("tesseract"), reason="needs tesseract")
@pytest.mark.parametrize("kind", ["prose", "digits"])
def test_the_true_text_is_what_tesseract_reads(kind, tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_THREAD_LIMIT", "1")
    page = generate_page(3, kind, (300, 700), 26)
    Image.fromarray(page.pixels).save(tmp_path / "page.png")
    read = subprocess.run(
        ["tesseract", tmp_path / "page.png", "-", "--psm", "6"], capture_output=True, check=True
    )
    assert len(page.text) > 100
    assert (
        Levenshtein.normalized_distance(" ".join(read.stdout.decode().split()), " ".join(page.text.split()))
        < 0.03
    )


def test_a_given_text_is_wrapped_and_ends_where_the_page_does():
    words = [f"word{number}" for number in range(200)]
    lines = generate_page(0, shape=(120, 300), text=" ".join(words)).text.splitlines()
    written = " ".join(lines).split()
    assert len(lines) == 3 and written == words[: len(written)]


def test_varied_pages_differ_in_kind_script_and_tone():
    pages = [varied_page(seed) for seed in range(40)]
    assert len({page.kind for page in pages}) >= 7
    assert any(not page.text.isascii() for page in pages)
    assert any(page.kind != "picture" and np.median(page.pixels) < 50 for page in pages)


@pytest.mark.parametrize("options", [{"kind": "poem"}, {"kind": "table", "text": "a"}, {"text_height": 0}])
def test_impossible_pages_are_refused(options):
    with pytest.raises(InputError):
        generate_page(0, **options)


def test_a_folder_adds_its_fonts_and_a_bad_one_is_named(tmp_path):
    built_in = find_fonts()
    with pytest.raises(InputError, match="holds no"):
        find_fonts(tmp_path)
    shutil.copy(built_in[0].path, tmp_path / "mine.TTF")
    assert [font.path.name for font in find_fonts(tmp_path)[len(built_in) :]] == ["mine.TTF"]
    (tmp_path / "bad.otf").write_text("not a font")
    with pytest.raises(InputError, match=r"bad\.otf"):
        find_fonts(tmp_path)


def test_only_fonts_of_one_width_count_as_monospaced():
    assert {font.path.stem.split("-")[0] for font in find_fonts() if font.monospaced} == {"DejaVuSansMono"}
