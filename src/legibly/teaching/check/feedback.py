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
    """What a check returns. It prints as "Correct." or "Not yet.", and then the message.

    Attributes:
        passed: Whether the attempt is right.
        message: A remark on a right attempt, or what is wrong with another.
    """

    passed: bool
    message: str

    def __repr__(self) -> str:
        return f"{'Correct' if self.passed else 'Not yet'}. {self.message}"


def gives_feedback(judge: Callable[P, str]) -> Callable[P, Feedback]:
    """Decorate a function that returns a remark or raises a `Mistake`, so that it returns `Feedback`."""

    @functools.wraps(judge)
    def checked(*arguments: P.args, **options: P.kwargs) -> Feedback:
        try:
            with np.errstate(all="ignore"):  # the feedback reports a NaN, so NumPy need not warn
                return Feedback(True, judge(*arguments, **options))
        except (Mistake, InputError) as mistake:
            return Feedback(False, str(mistake))

    return checked


def require_answer(answer: Any) -> Any:
    """Return `answer`, unless it is still the task's `...`."""
    if answer is None or answer is Ellipsis:
        raise Mistake("There is no answer so far. Write one in the cell above, and run that cell first.")
    return answer


def call(attempt: Attempt, *arguments: Any) -> Any:
    """Call the student's function on copies of the arguments, since it may change them in place."""
    try:
        result = require_answer(attempt)(*map(copy.copy, arguments))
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
    """`answer` as a finite array of `shape`. Messages call it `name`, and add `hint` to a wrong shape."""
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


def is_close(found: Any, expected: Any, tolerance: float = 1e-5) -> bool:
    """Equal to within `tolerance` times the largest expected value. The default allows for float32."""
    return bool(np.allclose(found, expected, rtol=1e-4, atol=tolerance * np.abs(expected).max()))


def compare(
    found: Any, right: Any, wrong: Mapping[str, Any], otherwise: str, tolerance: float = 1e-5
) -> None:
    """Raise a `Mistake` unless `found` is `right`.

    `wrong` maps the message for each typical mistake to the value that it leads to. If `found` is none of
    those, the message is `otherwise`.
    """
    if not is_close(found, right, tolerance):
        messages = (message for message, value in wrong.items() if is_close(found, value, tolerance))
        raise Mistake(next(messages, otherwise))


def random_arrays(*shapes: tuple[int, ...]) -> list[Array]:
    """A random array of each shape, the same in every call."""
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape) for shape in shapes]
