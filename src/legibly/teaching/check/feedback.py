"""What all checks share: calling the student's code, and comparing its result with right and wrong ones."""

import copy
import functools
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ParamSpec

import numpy as np

from legibly.arrays import Array, describe_shape
from legibly.errors import InputError

P = ParamSpec("P")
Attempt = Callable[..., Any]


class Mistake(Exception):
    """What is wrong with an attempt."""


@dataclass(frozen=True, repr=False)
class Feedback:
    passed: bool
    message: str

    def __repr__(self) -> str:
        return f"{'Correct' if self.passed else 'Not yet'}. {self.message}"


def check(examine: Callable[P, str]) -> Callable[P, Feedback]:
    """Make a check of a function that returns its praise, or raises a `Mistake`."""

    @functools.wraps(examine)
    def checked(*arguments: P.args, **options: P.kwargs) -> Feedback:
        try:
            with np.errstate(all="ignore"):  # a NaN gets a sentence, and needs no warning beside it
                return Feedback(True, examine(*arguments, **options))
        except (Mistake, InputError) as mistake:
            return Feedback(False, str(mistake))

    return checked


def given(answer: Any) -> Any:
    if answer is None or answer is Ellipsis:
        raise Mistake("There is no answer so far. Write one in the cell above, and run that cell first.")
    return answer


def call(attempt: Attempt, *arguments: Any) -> Any:
    """The student's result, on copies, since their code may work in place."""
    try:
        result = given(attempt)(*map(copy.copy, arguments))
    except Mistake:
        raise
    except Exception as error:
        _, *frames = traceback.extract_tb(error.__traceback__)
        place = f" at `{frames[0].line}`" if frames and frames[0].line else ""
        raise Mistake(f"Your function failed{place} with {type(error).__name__}: {error}") from None
    if result is None:
        raise Mistake("Your function returns nothing so far. Write it in the cell above, and run that cell.")
    return result


def as_array(name: str, answer: Any, shape: tuple[int, ...], hint: str = "") -> Array:
    """`answer` as finite numbers of `shape`."""
    if isinstance(answer, tuple):
        raise Mistake(f"{name} should be one value, but it is a tuple of {len(answer)}. Unpack it first.")
    try:
        array = np.asarray(answer, float)
    except (TypeError, ValueError):
        raise Mistake(f"{name} should be made of numbers, but it is a {type(answer).__name__}.") from None
    if array.shape != shape:
        wanted, found = describe_shape(shape), describe_shape(array.shape)
        raise Mistake(f"{name} should be {wanted}, but it is {found}. {hint}".strip())
    if not np.isfinite(array).all():
        raise Mistake(f"{name} contains NaN or infinity.")
    return array


def same(found: Any, expected: Any) -> bool:
    """Loosely enough for an answer that was worked out in single precision."""
    return bool(np.allclose(found, expected, rtol=1e-4, atol=1e-5 * np.abs(expected).max()))


def compare(found: Any, right: Any, wrong: Mapping[str, Any], otherwise: str) -> None:
    """Unless `found` is `right`, raise the message of the `wrong` value that it equals."""
    if not same(found, right):
        raise Mistake(next((message for message, value in wrong.items() if same(found, value)), otherwise))


def noise(*shapes: tuple[int, ...]) -> list[Array]:
    """The same random arrays each time."""
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape) for shape in shapes]
