"""The real reader, on pages that need no restoring."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageFilter

from legibly.errors import CancelledError
from legibly.files.lines import UNREADABLE, text_of
from legibly.reading import in_reading_order, read
from legibly.restore import Progress, Result, Verdict
from tests.reading.pages import LINES, TEXT, box_of, drawn, letter, middle


def lines_of(image, pixel_aspect=1, **known):
    pixels = np.asarray(image)
    result = Result(pixels, Verdict.RESTORED, changed=True, **known)
    return in_reading_order(read(result, pixels.shape, Progress(), pixel_aspect))


def test_lines_come_with_their_boxes_and_confidence():
    lines = lines_of(letter())
    assert text_of(lines) == TEXT
    assert all(line.confidence > 0.9 for line in lines)
    assert np.allclose(lines[0].box, (*box_of("Invoice")[:2], *box_of("today")[2:]), atol=8)
    for word in lines[1].words:
        assert np.allclose(word.middle, middle(box_of(word.text)), atol=6)


@pytest.mark.parametrize("degrees", [90, 180, 270, 12, -35, 140])
def test_a_turned_page_reads_the_same(degrees):
    turned = letter().rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    assert text_of(lines_of(turned)) == TEXT


@pytest.mark.parametrize(
    "convert",
    [lambda p: p / np.float32(255), lambda p: p * np.uint16(16), lambda p: np.dstack([p] * 3), lambda p: ~p],
    ids=["float", "12 bits", "colour", "light on dark"],
)
def test_any_kind_of_pixels_is_read(convert):
    assert text_of(lines_of(convert(np.asarray(letter())))) == TEXT


def test_a_fax_with_tall_pixels_has_boxes_in_its_own_pixels():
    lines = lines_of(letter().resize((480, 100)), pixel_aspect=0.5)
    assert text_of(lines) == TEXT
    assert np.allclose(lines[1].words[2].middle, middle(box_of("38.50")) * (1, 0.5), atol=6)


def test_small_print_on_a_large_sheet_is_read():
    sheet = Image.new("L", (3000, 4000), 255)
    sheet.paste(letter().resize((360, 150), Image.Resampling.LANCZOS), (2000, 3000))
    assert text_of(lines_of(sheet)) == TEXT


@pytest.mark.parametrize("blur", [0, 7], ids=["guessed", "left blurred"])
@pytest.mark.parametrize("word", ["Please", "38.50", "cheque"])
def test_a_word_in_an_unreliable_box_is_marked_and_its_neighbours_survive(word, blur):
    page, box = letter(), box_of(word)
    page.paste(page.filter(ImageFilter.GaussianBlur(blur)).crop(box), box)
    assert text_of(lines_of(page, unreliable=(box,))) == TEXT.replace(word, UNREADABLE)


def test_a_number_that_a_box_cuts_is_marked_whole():
    _, top, right, bottom = box_of("38.50")
    lines = lines_of(letter(), unreliable=((right - 16, top, right, bottom),))
    assert text_of(lines) == TEXT.replace("38.50", UNREADABLE)


def test_a_box_in_which_nothing_is_found_is_still_marked():
    page = letter()
    page.paste(255, (0, 80, 480, 120))
    lines = lines_of(page, unreliable=((40, 85, 400, 115),))
    assert [line.text for line in lines] == [LINES[0], UNREADABLE, LINES[2]]
    assert (lines[1].box, lines[1].confidence) == ((40, 85, 400, 115), 0)


def test_each_line_in_a_box_is_marked_even_if_only_one_is_found():
    text_map = np.zeros((40, 60), np.float32)
    text_map[4:21, 4:36], text_map[24:29, 5:30] = 1, 0.4
    page = Image.new("L", (480, 320), 255)
    page.paste(letter())
    lines = lines_of(page, text_map=text_map, unreliable=((30, 125, 470, 240),))
    assert [line.text for line in lines] == [*LINES[:2], UNREADABLE, UNREADABLE]


def test_text_that_only_the_finder_sees_is_marked():
    text_map = np.zeros((40, 60), np.float32)
    text_map[4:21, 4:36] = text_map[30:35, 5:30] = 1
    page = Image.new("L", (480, 320), 255)
    page.paste(letter())
    assert text_of(lines_of(page, text_map=text_map)) == f"{TEXT}\n{UNREADABLE}"


def test_what_the_finder_does_not_see_counts_only_if_it_is_read_for_sure():
    page = drawn([(LINES[0], (40, 40)), ("مرحبا بالعالم الجميل", (40, 120))])
    assert UNREADABLE in text_of(lines_of(page))
    assert text_of(lines_of(page, text_map=np.zeros((25, 60)))) == LINES[0]


def test_a_pattern_that_the_finder_does_not_see_is_no_text():
    assert lines_of(drawn([("0 0 0 0 0 0 0 0 0 0", (40, 40))]), text_map=np.zeros((25, 60))) == ()


@pytest.mark.parametrize("shape", [(1, 1), (3, 5000), (300, 400)])
def test_noise_holds_no_words(rng, shape):
    noise = rng.integers(0, 256, shape, np.uint8)
    assert text_of(lines_of(noise)).replace(UNREADABLE, "").strip() == ""


def test_reading_can_be_cancelled_between_lines():
    shares, pixels = [], np.asarray(letter())
    progress = Progress(shares.append, lambda: max(shares, default=0) > 0.5)
    with pytest.raises(CancelledError):
        read(Result(pixels, Verdict.SHARP, changed=False), pixels.shape, progress)
    assert max(shares) < 1


def test_reading_opens_no_connection_and_switches_telemetry_off_first(tmp_path):
    script = """
import os, sys, legibly
from tests.reading.pages import TEXT, letter

seen = set()
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise RuntimeError(event)
    if event == "import" and arguments[0] == "onnxruntime":
        seen.add(os.environ.get("ORT_DISABLE_TELEMETRY"))
sys.addaudithook(watch)
assert legibly.examine(letter().point(lambda v: 255 * (v > 128), "1"), text=True).text == TEXT
print(*seen)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr
