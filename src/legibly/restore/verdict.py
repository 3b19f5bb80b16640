"""What became of a page."""

from collections.abc import Iterable
from enum import StrEnum


class Verdict(StrEnum):
    """From the least to the most worrying."""

    SKIPPED = "skipped"  # not examined, or without text
    SHARP = "sharp"  # nothing to do
    RESTORED = "restored"
    UNRELIABLE = "unreliable"  # some text is blurred beyond the model
    FAILED = "failed"

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        return max(verdicts, key=list(cls).index, default=cls.SKIPPED)
