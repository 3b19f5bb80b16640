"""The results of pages and files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from legibly.errors import LegiblyError
from legibly.files.lines import Line, text_of
from legibly.files.places import Box
from legibly.restore import Verdict


@dataclass(frozen=True)
class PageResult:
    """The verdict on one page, with its text if that was read."""

    page: int | None  # from 1; None for a file that failed as a whole
    verdict: Verdict
    reason: str = ""  # why it was skipped or failed, or how much of it is unreliable
    unreliable: tuple[Box, ...] = ()  # upright, in pixels; in a PDF, in points from the top left
    lines: tuple[Line, ...] = field(default=(), repr=False)  # in reading order, if the text was asked for

    @property
    def text(self) -> str:
        """The lines as one string."""
        return text_of(self.lines)


@dataclass(frozen=True)
class FileResult:
    """The result of one file: where it was written, and a `PageResult` for each page."""

    input: Path
    output: Path | None  # None if nothing was written
    pages: tuple[PageResult, ...]
    earlier: bool = False  # the output and the verdicts are those of an earlier run
    error: LegiblyError | None = None  # why the file failed as a whole
    text_file: Path | None = None  # where the text was written

    @classmethod
    def failure(cls, input: Path, error: LegiblyError) -> "FileResult":
        return cls(input, None, (PageResult(None, Verdict.FAILED, str(error)),), error=error)

    @property
    def verdict(self) -> Verdict:
        """The worst of the pages' verdicts."""
        return Verdict.worst(page.verdict for page in self.pages)

    def rows(self, text: bool = False) -> list[dict[str, Any]]:
        """One record a page, ready for JSON or CSV. With `text`, each has the page's text and lines."""
        output = self.output and str(self.output)
        return [
            {
                "input": str(self.input),
                "page": page.page,
                "verdict": page.verdict,
                "reason": page.reason,
                "unreliable": page.unreliable,
                "output": output,
                "earlier": self.earlier,
                **(self._text_fields(page) if text else {}),
            }
            for page in self.pages
        ]

    def _text_fields(self, page: PageResult) -> dict[str, Any]:
        lines = [{"text": line.text, "box": line.box, "confidence": line.confidence} for line in page.lines]
        return {
            "text_file": self.text_file and str(self.text_file),
            "text": page.text,
            "lines": lines,
        }
