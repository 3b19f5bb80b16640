"""Words, amounts and codes. Many follow no spelling, so that a network has to read the ink."""

import string
from collections.abc import Iterator, Sequence
from random import Random

_ENGLISH = """
the of and to in a is that for it as with was on be by at this have from or an they which one you had not
are but all were when we there can been has more if will would about up out them then she many some so these
her him into time two like could no make than first its who now people my made over did down only way find
use may water long little very after called just where most know get through back much before good new write
our used me man too any day same right look think also around another came come work three must because does
part even place well such here take why help put different away again off went old number great tell small
every found still between name should home big give line set own under read last never us left end along
while might next sound below saw something thought both few those always show large often together asked
house world going want school important until form food keep children land side without once life enough
order account payment invoice balance total report table figure result method sample value measure page
section between average quarter annual service office address question example public general subject
journey quickly zero extra major object square size equal adjust frozen index weekly project require
""".split()  # noqa: SIM905
_ONSETS = [*"bcdfghjklmnpqrstvwxyzlmnrst", "ch", "st", "th", "pr", "gl", "sch", "fl", "", "", ""]
_VOWELS = [*"aeiouaeioy", "ea", "ou", "ie"]
_ENDINGS = [*"nrstlmdgk", "nt", "ff", "ll", "rn", *[""] * 12]


def _letters(first: int, last: int, step: int = 1) -> str:
    return "".join(map(chr, range(first, last + 1, step)))


ALPHABETS = {
    "accents": "àáâãäåæçèéêëìíîïñòóôõöøùúûüßćčďęěłńřšťůžőğ" + "abcdefghiklmnoprstuvz" * 4,
    "Cyrillic": _letters(0x430, 0x44F),
    "Greek": _letters(0x3B1, 0x3C9),
    "Hebrew": _letters(0x5D0, 0x5EA),
    "Arabic": _letters(0xFE94, 0xFEF4),  # the joined forms, which need no shaping
    "Devanagari": _letters(0x915, 0x928) + _letters(0x92A, 0x930) + "\u093e\u093f\u0940\u0947\u0941" * 3,
    "Thai": _letters(0xE01, 0xE2E),
    "kana": _letters(0x3041, 0x3093) + _letters(0x30A1, 0x30F3),
    "Chinese": _letters(0x4E00, 0x9FA0, 7),
}


def word(rng: Random, alphabet: Sequence[str] = ()) -> str:
    """Random letters of `alphabet`, or without one an English word or something that sounds like a word."""
    if alphabet:
        return "".join(rng.choices(alphabet, k=rng.randint(2, 9)))
    if rng.random() < 0.6:
        return _ENGLISH[int(len(_ENGLISH) * rng.random() ** 2)]
    syllables = rng.randint(1, 3)
    return "".join(rng.choice(_ONSETS) + rng.choice(_VOWELS) + rng.choice(_ENDINGS) for _ in range(syllables))


def amount(rng: Random) -> str:
    """A number as on a statement, with any of its small marks: point, comma, minus sign."""
    value = rng.uniform(0, 10 ** rng.randint(1, 6)) * rng.choice([1, 1, 1, -1])
    text = format(value, rng.choice([".2f", ".2f", ",.2f", ",.2f", ".0f", ".1f", ".3f"]))
    if rng.random() < 0.1:
        text = text.translate(str.maketrans(".,", ",."))
    return rng.choice(["{}"] * 8 + ["${}", "{}%", "({})"]).format(text)


def code(rng: Random) -> str:
    """A date, a time, a telephone number, a reference or a password."""
    patterns = ["99/99/9999", "9999-99-99", "99:99", "+99 999 9999", "AA99 9999 9999", "A9A-9AA", "#999999"]
    patterns += ["XXXXXXXX", "XXXX-XXXX", "xxxxxxxxxx", "aaaa@aaaaa.aa", "a_aa[9]=a*9;", "9.9.99"]
    choices = {
        "9": string.digits,
        "A": string.ascii_uppercase,
        "a": string.ascii_lowercase,
        "X": string.ascii_uppercase + string.digits,
        "x": string.ascii_letters + string.digits,
    }
    return "".join(rng.choice(choices.get(mark, mark)) for mark in rng.choice(patterns))


def sentences(rng: Random, alphabet: Sequence[str] = ()) -> Iterator[str]:
    """Words without end, with capitals, punctuation and now and then a number."""
    while True:
        length = rng.randint(5, 20)
        for place in range(length):
            text = rng.choices([word(rng, alphabet), amount(rng), code(rng)], [46, 3, 1])[0]
            if place == 0 or rng.random() < 0.06:
                text = text.capitalize()
            if place == length - 1:
                yield text + rng.choice("......?!:")
            else:
                (form,) = rng.choices(["{}", "{},", "{};", "({})", '"{}"', "{}'s"], [85, 9, 1, 2, 1, 2])
                yield form.format(text)
