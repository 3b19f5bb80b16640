"""One file's way through a batch: open it, hand out its pages, take them back, write it."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from legibly import __version__
from legibly.errors import InputError, LegiblyError, OutputError, SignedError
from legibly.files import formats
from legibly.files.atomic import check_writable, writing
from legibly.files.document import Document, Scan, Unexamined
from legibly.files.opening import decoding, open_document
from legibly.jobs import provenance
from legibly.jobs.options import Options
from legibly.jobs.planning import PIPE, Task
from legibly.jobs.provenance import Provenance, Records
from legibly.jobs.results import FileResult, PageResult
from legibly.restore import Result, Verdict


@dataclass(frozen=True)
class Step:
    """A page on its way to the network. It has no scans if its result is already known."""

    job: "FileJob"
    number: int
    count: int
    scans: Sequence[Scan] = ()

    @property
    def last(self) -> bool:
        return self.number == self.count


class FileJob:
    def __init__(self, task: Task, model_digest: str, options: Options, records: Records) -> None:
        self.task, self.model_digest, self.options, self.records = task, model_digest, options, records
        self.input, self.output = Path(task.shown_input or task.input), Path(task.shown_output or task.output)
        self.name = "Standard input" if task.shown_input == PIPE else self.input
        self.resources = ExitStack()
        self.pages: dict[int, PageResult] = {}
        self.examined = self.changed = False
        self.result: FileResult | None = None

    def steps(self) -> Iterator[Step]:
        """At least one step, each decoded when it is asked for."""
        try:
            self._open()
        except LegiblyError as error:
            self.result = FileResult.failure(self.input, error)
        count = 1 if self.result else len(self.document)
        for number in range(1, count + 1):
            yield Step(self, number, count, () if self.result else self._read(number))

    def take_back(self, step: Step, outcome: Sequence[Result] | LegiblyError) -> FileResult | None:
        """Put a page's pixels back. After the last page, write the file and give its result."""
        try:
            if isinstance(outcome, LegiblyError):
                self.pages[step.number] = PageResult(step.number, Verdict.FAILED, f"{self.name}: {outcome}")
            elif step.scans and not self.result:
                self._put_back(step, outcome)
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
        self.document.check_fits(self.target)
        with decoding(self.name):
            self.provenance = Provenance(
                __version__, self.model_digest, provenance.digest(task.input), options.as_text()
            )
        if os.path.lexists(task.output) and not options.overwrite:
            earlier = self.records.of(task.output)
            if not (earlier and earlier.same_work(self.provenance)):
                origin = ", made from another input or with another model or options" if earlier else ""
                raise OutputError(f"{task.output} exists{origin}. Pass --overwrite.")
            self.result = FileResult(self.input, self.output, earlier.page_results(), earlier=True)
        else:
            check_writable(task.output)

    def _read(self, number: int) -> Sequence[Scan]:
        try:
            if not any(number in pages for pages in self.wanted):
                raise Unexamined("not among the pages asked for")
            with decoding(self.name):
                return self.document.scans(number - 1)
        except Unexamined as reason:
            self.pages[number] = PageResult(number, Verdict.SKIPPED, str(reason))
        except LegiblyError as error:
            self.pages[number] = PageResult(number, Verdict.FAILED, str(error))
        return ()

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
            if each.changed and not self.options.check:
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
        self._write(replace(self.provenance, verdict=result.verdict, pages=provenance.pages_as_text(pages)))
        return replace(result, output=self.output)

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
