"""One file's way through a batch: open it, hand out its pages, take them back, write it."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from legibly import __version__
from legibly.errors import InputError, LegiblyError, OutputError, SignedError
from legibly.files import formats
from legibly.files.atomic import writing
from legibly.files.document import Document, Scan, Unexamined
from legibly.files.opening import decoding, open_document
from legibly.jobs import provenance
from legibly.jobs.options import Options
from legibly.jobs.page_text import PageText, Sources, sources_of
from legibly.jobs.planning import PIPE, Task
from legibly.jobs.provenance import Provenance, Records
from legibly.jobs.results import FileResult, PageResult
from legibly.jobs.resuming import remaining
from legibly.jobs.text_file import TextFile
from legibly.restore import Result, Verdict


@dataclass(frozen=True)
class Step:
    """A page on its way to the network. It has no scans if its result is already known."""

    job: "FileJob"
    number: int
    count: int
    scans: Sequence[Scan] = ()
    sources: Sources | None = None  # if its text is to be read

    @property
    def last(self) -> bool:
        return self.number == self.count


class Outcome(NamedTuple):
    """What comes back for a step."""

    restored: Sequence[Result]  # for each scan
    text: PageText


class FileJob:
    def __init__(self, task: Task, model_digest: str, options: Options, records: Records) -> None:
        self.task, self.model_digest, self.options, self.records = task, model_digest, options, records
        self.input, self.output = Path(task.shown_input or task.input), Path(task.shown_output or task.output)
        self.name = "Standard input" if task.shown_input == PIPE else self.input
        self.resources = ExitStack()
        self.pages: dict[int, PageResult] = {}
        self.examined = self.changed = False
        self.result: FileResult | None = None
        self.writes_output, self.is_searchable = not options.check, False
        self.text_file: TextFile | None = None  # if it is still to be written

    def steps(self) -> Iterator[Step]:
        """At least one step, each decoded when it is asked for."""
        try:
            self._open()
        except LegiblyError as error:
            self.result = FileResult.failure(self.input, error)
        count = 1 if self.result else len(self.document)
        for number in range(1, count + 1):
            yield Step(self, number, count) if self.result else self._read(Step(self, number, count))

    def take_back(self, step: Step, outcome: Outcome | LegiblyError) -> FileResult | None:
        """Put a page's pixels back. After the last page, write the file and give its result."""
        try:
            if isinstance(outcome, LegiblyError):
                self.pages[step.number] = PageResult(step.number, Verdict.FAILED, f"{self.name}: {outcome}")
            elif not self.result:
                if step.scans:
                    self._put_back(step, outcome.restored)
                if step.sources:
                    self._keep_text(step.number, outcome.text)
            if step.last and not self.result:
                self.result = self._finish()
        except LegiblyError as error:
            self.result = FileResult.failure(self.input, error)
        except Exception as error:  # an encoder's limit, say, which must not end the batch
            self.result = FileResult.failure(self.input, OutputError(f"Cannot write {self.output}: {error}."))
        if not step.last:
            return None
        self.close()
        return self.result

    def close(self) -> None:
        self.resources.close()

    def _open(self) -> None:
        task, options = self.task, self.options
        if task.error and not (options.check and isinstance(task.error, OutputError)):
            raise task.error
        self.document: Document = self.resources.enter_context(
            open_document(task.input, options.password, self.name)
        )
        self.wanted = options.page_ranges()
        if self.wanted[0].start > len(self.document):
            raise InputError(
                f"{self.name} has no page {self.wanted[0].start}: its last is {len(self.document)}."
            )
        if options.check:
            return
        if self.document.signed and not options.void_signatures:
            raise SignedError(
                f"{self.name} is signed, and changing it voids the signature. Pass --void-signatures."
            )
        self.target = _target(task, self.document.format)
        self.document.check_fits(self.target, options.settings.scale)
        self.is_searchable = options.searchable and self.target is formats.PDF
        with decoding(self.name):
            shaping = replace(options, searchable=self.is_searchable).as_text()
            self.provenance = Provenance(
                __version__, self.model_digest, provenance.digest(task.input), shaping
            )
        earlier, self.text_file = remaining(task, options, self.provenance, self.records)
        self.writes_output = earlier is None
        if earlier is not None and not self.text_file:
            self.result = FileResult(self.input, self.output, earlier, earlier=True, text_file=task.text_file)

    def _read(self, step: Step) -> Step:
        """The step with its page's scans, and with what else holds its text."""
        number, unexamined = step.number, None
        if not any(number in pages for pages in self.wanted):
            self.pages[number] = PageResult(number, Verdict.SKIPPED, "not among the pages asked for")
            return step
        try:
            with decoding(self.name):
                try:
                    step = replace(step, scans=self.document.scans(number - 1, self.options.settings.scale))
                except Unexamined as reason:
                    self.pages[number], unexamined = PageResult(number, Verdict.SKIPPED, str(reason)), reason
                if self.options.text or self._needs_layer(number):
                    step = replace(step, sources=sources_of(self.document, number - 1, unexamined))
        except LegiblyError as error:
            self.pages[number] = PageResult(number, Verdict.FAILED, str(error))
            return replace(step, scans=())
        return step

    def _needs_layer(self, number: int) -> bool:
        return self.is_searchable and self.writes_output and not self.document.has_text_layer(number - 1)

    def _keep_text(self, number: int, text: PageText) -> None:
        self.pages[number] = replace(self.pages[number], lines=text.lines)
        self.examined = True
        if text.recognised and self._needs_layer(number):
            self.document.add_text_layer(number - 1, text.recognised)
            self.changed = True

    def _put_back(self, step: Step, restored: Sequence[Result]) -> None:
        pairs = list(zip(step.scans, restored, strict=True))
        boxes = tuple(scan.on_page(box) for scan, each in pairs for box in each.unreliable)
        verdict = Verdict.worst(each.verdict for each in restored)
        reason = next(each.reason for each in restored if each.verdict is verdict)
        if verdict is Verdict.UNRELIABLE and len(restored) > 1:  # each reason speaks of one picture alone
            reason = "some of the text is too blurred to trust"
        self.pages[step.number] = PageResult(step.number, verdict, reason, boxes)
        self.examined = True
        for scan, each in pairs:
            if each.changed and self.writes_output:
                scan.put_back(each.image)
                self.changed = True

    def _finish(self) -> FileResult:
        result = FileResult(self.input, None, tuple(page for _, page in sorted(self.pages.items())))
        failures = [page.reason for page in result.pages if page.verdict is Verdict.FAILED]
        if failures and not self.examined:
            raise InputError(failures[0])
        if self.options.check:
            return result
        # A failure's reason names the input's path, which is not for the output to pass on.
        pages = tuple(
            replace(page, reason="left as it was") if page.verdict is Verdict.FAILED else page
            for page in result.pages
        )
        if self.writes_output:
            self._write(
                replace(self.provenance, verdict=result.verdict, pages=provenance.pages_as_text(pages))
            )
        if self.text_file:
            self.text_file.write(result.pages, self.document.encrypted)
        return replace(result, output=self.output, text_file=self.task.text_file)

    def _write(self, made: Provenance) -> None:
        source, output = self.task.input, self.task.output
        rewritten = self.changed or self.target is not self.document.format
        with writing(output, like=source, suffix=".part") as temporary:
            if rewritten:
                with temporary.open("w+b") as file:
                    self.document.save(file, self.target, made.stamp(self.document.xmp))
            else:
                # Not `copyfile`, which takes two files for one on drives without inode numbers.
                with source.open("rb") as original, temporary.open("wb") as copy:
                    shutil.copyfileobj(original, copy)
            if os.path.lexists(output) and not self.options.overwrite:
                raise OutputError(f"{output} has appeared meanwhile. Pass --overwrite.")
            if not (rewritten and "xmp" in self.target.holds and not self.document.encrypted):
                provenance.enter_in_ledger(output, provenance.digest(temporary), made)


def _target(task: Task, actual: formats.Format) -> formats.Format:
    """The format that the output's name asks for. A misnamed file stays what it is, under the same name."""
    named = formats.by_name(task.output)
    target = actual if named in (None, formats.by_name(task.input)) else named or actual
    return formats.JPEG if target is formats.HEIC else target
