import contextlib

import pytest

from legibly.errors import InputError
from legibly.jobs import Options


@pytest.mark.parametrize(
    ("text", "wanted"),
    [("1-3,7", [1, 2, 3, 7]), (" 7 , 1 – 2", [1, 2, 7]), ("8-", [8, 9]), ("-2,2-3", [1, 2, 3]), ("04", [4])],
)
def test_page_ranges_are_read_as_people_type_them(text, wanted):
    ranges = Options(pages=text).page_ranges()
    assert [number for number in range(10) if any(number in pages for pages in ranges)] == wanted


@pytest.mark.parametrize("text", ["", "0", "3-1", "a", "1,,2", "-", "1-2-3", "1 2", "²", "9" * 5000])
def test_other_page_ranges_are_refused(text):
    with pytest.raises(InputError, match="no page range"):
        Options(pages=text)


@pytest.mark.parametrize("pages", [2, [1, 2], range(3)])
def test_pages_given_as_numbers_get_one_sentence(pages):
    with pytest.raises(InputError, match="pages is text"):
        Options(pages=pages)


def test_random_page_ranges_are_refused_or_come_out_in_order(rng):
    accepted = 0
    for _ in range(2000):
        with contextlib.suppress(InputError):
            ranges = Options(pages="".join(rng.choice(list("0123-, "), 6))).page_ranges()
            ends = [end for pages in ranges for end in (pages.start, pages.stop)]
            assert ends == sorted(set(ends))
            accepted += 1
    assert accepted > 100


def test_the_same_pages_spelled_differently_are_the_same_work():
    assert Options(pages="3,1-2").as_text() == Options(pages="1-3").as_text() != Options().as_text()


def test_options_at_their_defaults_are_recorded_as_version_0_1_0_did():
    assert Options(text=True).as_text() == "clean=False guess=False pages=1-"
