import random

import numpy as np
import pytest

from legibly.files.lines import Word
from legibly.reading import in_reading_order

VIEWS = {
    "level": np.eye(3),
    "askew": [[0.94, -0.34, 0], [0.34, 0.94, 0], [0, 0, 1]],
    "on its side": [[0, -1, 0], [1, 0, 0], [0, 0, 1]],
    "upside down": np.diag([-1, -1, 1]),
    "in perspective": [[1, 0, 0], [0, 1, 0], [2e-4, -3e-4, 1]],
}
any_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)


def ordered(placed, view=VIEWS["level"]):
    """The lines of texts that are each at an x and in a row, in letters of 10×20, seen through `view`."""

    def word(text, x, y):
        right = x + 10 * len(text)
        points = np.array([(x, y, 1), (right, y, 1), (right, y + 20, 1), (x, y + 20, 1)]) @ np.transpose(view)
        return Word(text, tuple(map(tuple, points[:, :2] / points[:, 2:])))

    def phrase(text, x, row):
        starts = np.cumsum([0, *(len(each) + 1 for each in text.split(" "))])
        return [word(w, x + 10 * at, 24 * row) for w, at in zip(text.split(" "), starts, strict=False) if w]

    phrases = [phrase(*each) for each in placed]
    random.Random(0).shuffle(phrases)
    return [line.text for line in in_reading_order(phrases)]


def column(name, x, rows):
    return [(f"{name} column has line number {row:02}", x, row) for row in rows]


@any_view
def test_columns_are_read_one_after_the_other_between_headings(view):
    placed = [
        ("A heading that runs across both of the columns", 80, 0),
        *column("aaa", 0, range(2, 20)),
        *column("bbb", 320, range(2, 20)),
        ("A second heading across the whole page again", 80, 21),
        *column("ccc", 0, range(23, 28)),
        *column("ddd", 320, range(23, 26)),
    ]
    assert ordered(placed, view) == [text for text, *_ in placed]


@any_view
def test_three_columns_need_not_share_their_baselines(view):
    placed = [
        *column("aaa", 0, range(9)),
        *column("bbb", 320, np.arange(9) + 0.5),
        *column("ccc", 660, range(9)),
    ]
    assert ordered(placed, view) == [text for text, *_ in placed]


@any_view
def test_a_receipt_is_read_row_by_row(view):
    rows = [(f"Wholemeal bread sliced {row}", str(7000000 + row), f"{row}.95") for row in range(25)]
    placed = [
        (cell, x, row) for row, cells in enumerate(rows) for cell, x in zip(cells, (0, 320, 520), strict=True)
    ]
    assert ordered(placed, view) == [" ".join(cells) for cells in rows]


def test_lines_that_the_detector_joined_across_a_gutter_are_parted():
    left, right = column("aaa", 0, range(5)), column("bbb", 0, range(5))
    joined = [
        (f"{first}    {second}", 0, row) for (first, _, row), (second, *_) in zip(left, right, strict=True)
    ]
    assert ordered(joined) == [text for text, *_ in left + right]


def test_a_page_without_words_has_no_lines():
    assert in_reading_order([[]]) == ()
