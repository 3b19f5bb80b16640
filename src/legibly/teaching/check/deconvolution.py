"""The check for the task of the last lesson."""

from collections.abc import Callable
from typing import Any

import numpy as np

from legibly.teaching.check.feedback import Mistake, as_array, gives_feedback, require_answer

_STRENGTHS = np.geomspace(1e-6, 1, 25)  # four to each power of ten
_ALLOWED_LOSS = 0.3  # in dB


@gives_feedback
def wiener_strength(strength: Any, quality: Callable[[float], float]) -> str:
    """Check the task of choosing the strength of Wiener's filter.

    Args:
        strength: The λ to check. It should come within 0.3 dB of the best.
        quality: A function that gives the filter's PSNR for any λ.

    Returns:
        `Feedback`, to print.

    Example:
        >>> wiener_strength(0.1, lambda strength: 20 - abs(np.log10(strength / 0.1)))
        Correct. That gives 20.00 dB, and the best is about 20.00.
    """
    value = float(as_array("The strength", require_answer(strength), ()))
    if value <= 0:
        raise Mistake("The strength must be above zero, or the filter may divide by zero.")
    best_psnr, best_strength = max((quality(each), each) for each in _STRENGTHS)
    found = quality(value)
    if found < best_psnr - _ALLOWED_LOSS:
        fault = "Blur remains: try less." if value > best_strength else "Noise is amplified: try more."
        raise Mistake(f"That gives {found:.2f} dB. {fault}")
    return f"That gives {found:.2f} dB, and the best is about {max(found, best_psnr):.2f}."
