import numpy as np
import pytest

from legibly.files.lines import Line
from legibly.pp_ocr import Character
from legibly.reading.quads import of_box
from legibly.reading.words import words_of


@pytest.mark.parametrize(
    ("text", "unsure", "expected"),
    [
        ("pay the bill", "h", "pay [unreadable] bill"),
        ("pay the bill", "ae", "[unreadable] bill"),
        ("pay, then go", ",", "pay, then go"),
        ("pay 38.50 now", ".", "pay [unreadable] now"),
        ("pay ' now", "'", "pay now"),
        ("pay ３８", "", "pay 38"),
        ("请支付发票", "付", "请支 [unreadable] 发票"),
    ],
)
def test_what_the_recogniser_is_unsure_of_is_marked(text, unsure, expected):
    characters = [
        Character(each, (index + 0.5) / len(text), 0.4 if each in unsure else 0.99)
        for index, each in enumerate(text)
    ]
    assert Line.of(words_of(characters, of_box((0, 0, 300, 30)), np.empty((0, 4)))).text == expected
