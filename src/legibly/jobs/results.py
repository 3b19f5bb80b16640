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
    """The verdict on one page, with its text if that was read.

    Attributes:
        page: Its number, from 1, or None for a file that failed as a whole.
        verdict: `restored`, `sharp`, `unreliable`, `skipped` or `failed`.
        reason: Why it was skipped or failed, or how much of it is unreliable.
        unreliable: Boxes (left, top, right, bottom) on the upright page: pixels in an image, points in a PDF.
        lines: Its lines of text in reading order, if they were asked for.
    """

    page: int | None
    verdict: Verdict
    reason: str = ""
    unreliable: tuple[Box, ...] = ()
    lines: tuple[Line, ...] = field(default=(), repr=False)

    @property
    def text(self) -> str:
        """The lines as one string."""
        return text_of(self.lines)


@dataclass(frozen=True)
class FileResult:
    """What became of one file.

    Attributes:
        input: Its path.
        output: The file that was written, or None.
        pages: A `PageResult` for each page.
        earlier: Whether the output and the verdicts are those of an earlier run.
        error: Why the file failed as a whole, or None.
        text_file: Where the text was written, or None.
    """

    input: Path
    output: Path | None
    pages: tuple[PageResult, ...]
    earlier: bool = False
    error: LegiblyError | None = None
    text_file: Path | None = None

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
