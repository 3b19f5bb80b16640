"""The work on one file, apart from the network: open it, decode its pages, take their results, write it."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from typing import NamedTuple

from legibly import __version__
from legibly.errors import InputError, LegiblyError, OutputError, SignedError
from legibly.files import formats
from legibly.files.document import Document, Scan, Unexamined
from legibly.files.opening import decoding, open_document
from legibly.jobs.figures import FigureScreen
from legibly.jobs.ledger import append_entry
from legibly.jobs.options import Options
from legibly.jobs.outputs import writing_output
from legibly.jobs.page_text import PageText, TextSources, text_sources
from legibly.jobs.planning import Task
from legibly.jobs.provenance import Provenance, ProvenanceReader, file_digest, pages_as_json
from legibly.jobs.results import FileResult, PageResult
from legibly.jobs.resuming import remaining_work
from legibly.jobs.text_file import TextFile
from legibly.restore import Result, Verdict


@dataclass(frozen=True)
class DecodedPage:
    """A page that is ready for the network. It has no scans if its result is already known."""

    job: "FileJob"
    number: int  # from 1
    page_count: int
    scans: Sequence[Scan] = ()
    text_sources: TextSources | None = None  # None if its text is not to be read
    needs_text_layer: bool = False

    @property
    def is_last(self) -> bool:
        return self.number == self.page_count


class RestoredPage(NamedTuple):
    """What the networks made of a `DecodedPage`."""

    results: Sequence[Result]  # one for each scan
    text: PageText


class FileJob:
    """Pass each of `decode_pages()` through the network, and then to `finish_page`, in order."""

    def __init__(self, task: Task, model_digest: str, options: Options, reader: ProvenanceReader) -> None:
        self.task, self.model_digest, self.options, self.provenance_reader = (
            task,
            model_digest,
            options,
            reader,
        )
        self.resources = ExitStack()
        self.pages: dict[int, PageResult] = {}  # by number
        self.figure_screen = FigureScreen()
        self.examined = self.changed = False  # whether any page has been
        self.result: FileResult | None = None  # known early if the file failed, or an earlier run did it
        self.writes_output, self.is_searchable = not options.check, False
        self.text_file: TextFile | None = None  # if it is still to be written

    def decode_pages(self) -> Iterator[DecodedPage]:
        """Decode each page when it is asked for. A file that needs no work gives one empty page."""
        try:
            self._open()
        except LegiblyError as error:
            self._fail(error)
        count = 1 if self.result else len(self.document)
        for number in range(1, count + 1):
            empty = DecodedPage(self, number, count)
            yield empty if self.result else self._decode(empty)

    def finish_page(self, page: DecodedPage, restored: RestoredPage | LegiblyError) -> FileResult | None:
        """Put a page's pixels back. After the last page, write the file and return its result."""
        try:
            if isinstance(restored, LegiblyError):
                reason = f"{self.task.name}: {restored}"
                self.pages[page.number] = PageResult(page.number, Verdict.FAILED, reason)
            elif not self.result:
                if page.scans:
                    self._put_back(page, restored.results)
                if page.text_sources:
                    self._keep_text(page, restored.text)
            if page.is_last and not self.result:
                self.result = self._finish_file()
        except LegiblyError as error:
            self._fail(error)
        except Exception as error:  # such as an encoder's limit, which must not end the batch
            self._fail(OutputError(f"Cannot write {self.task.reported_output}: {error}."))
        if not page.is_last:
            return None
        self.close()
        return self.result

    def close(self) -> None:
        self.resources.close()

    def _fail(self, error: LegiblyError) -> None:
        self.result = FileResult.failure(self.task.reported_input, error)

    def _open(self) -> None:
        """Open the document, refuse what cannot work, and find out what an earlier run has done."""
        task, options = self.task, self.options
        if task.error and not (options.check and isinstance(task.error, OutputError)):
            raise task.error
        self.document: Document = self.resources.enter_context(
            open_document(task.input, options.password, task.name)
        )
        self.page_ranges = options.page_ranges()
        if (first := self.page_ranges[0].start) > len(self.document):
            raise InputError(f"{task.name} has no page {first}: its last is {len(self.document)}.")
        if options.check:
            return
        if self.document.signed and not options.void_signatures:
            raise SignedError(
                f"{task.name} is signed, and changing it voids the signature. Pass --void-signatures."
            )
        self.output_format = _output_format(task, self.document.format)
        self.document.check_fits(self.output_format, options.settings.scale)
        self.is_searchable = options.searchable and self.output_format is formats.PDF
        with decoding(task.name):
            options_text = replace(options, searchable=self.is_searchable).as_text()
            self.provenance = Provenance(
                __version__, self.model_digest, file_digest(task.input), options_text
            )
        earlier_pages, self.text_file = remaining_work(task, options, self.provenance, self.provenance_reader)
        self.writes_output = earlier_pages is None
        if earlier_pages is not None and not self.text_file:
            self.result = FileResult(
                task.reported_input,
                task.reported_output,
                earlier_pages,
                earlier=True,
                text_file=task.text_file,
            )

    def _decode(self, page: DecodedPage) -> DecodedPage:
        """The page with its scans, and with its other sources of text if that is to be read."""
        number, unexamined = page.number, None
        if not any(number in pages for pages in self.page_ranges):
            self.pages[number] = PageResult(number, Verdict.SKIPPED, "not among the pages asked for")
            return page
        try:
            with decoding(self.task.name):
                try:
                    page = replace(page, scans=self.document.scans(number - 1, self.options.settings.scale))
                except Unexamined as reason:
                    self.pages[number], unexamined = PageResult(number, Verdict.SKIPPED, str(reason)), reason
                figures = self.document.figures(number - 1, self.options.settings.scale)
                page = replace(page, scans=[*page.scans, *figures])
                needs_layer = (
                    self.is_searchable and self.writes_output and not self.document.has_text_layer(number - 1)
                )
                if self.options.text or needs_layer:
                    sources = text_sources(self.document, number - 1, unexamined)
                    page = replace(page, text_sources=sources, needs_text_layer=needs_layer)
        except LegiblyError as error:
            self.pages[number] = PageResult(number, Verdict.FAILED, str(error))
            return replace(page, scans=())
        return page

    def _keep_text(self, page: DecodedPage, text: PageText) -> None:
        self.pages[page.number] = replace(self.pages[page.number], lines=text.lines)
        self.examined = True
        if text.layer and page.needs_text_layer:
            self.document.add_text_layer(page.number - 1, text.layer)
            self.changed = True

    def _put_back(self, page: DecodedPage, results: Sequence[Result]) -> None:
        pairs = list(zip(page.scans, results, strict=True))
        boxes = tuple(box for scan, result in pairs for box in scan.boxes_on_page(result.unreliable))
        verdict = Verdict.worst(result.verdict for result in results)
        reason = next(result.reason for result in results if result.verdict is verdict)
        if verdict is Verdict.UNRELIABLE and (len(results) > 1 or page.scans[0].is_figure):
            reason = "some of the text is too blurred to trust"  # each reason speaks of one picture alone
        if reason or verdict is not Verdict.SKIPPED:  # else it has only figures, and its reason is known
            self.pages[page.number] = PageResult(page.number, verdict, reason, boxes)
        self.examined = True
        for scan, result in pairs:
            if result.changed and self.writes_output:
                scan.put_back(result.image)
                self.changed = True

    def _finish_file(self) -> FileResult:
        pages = tuple(page for _, page in sorted(self.pages.items()))
        result = FileResult(self.task.reported_input, None, pages)
        failures = [page.reason for page in pages if page.verdict is Verdict.FAILED]
        if failures and not self.examined:
            raise InputError(failures[0])
        if self.options.check:
            return result
        if self.writes_output:
            # A failure's reason names the input's path, which the output must not disclose.
            recorded = tuple(
                replace(page, reason="left as it was") if page.verdict is Verdict.FAILED else page
                for page in pages
            )
            self._write(replace(self.provenance, verdict=result.verdict, pages=pages_as_json(recorded)))
        if self.text_file:
            self.text_file.write(pages, self.document.encrypted)
        return replace(result, output=self.task.reported_output, text_file=self.task.text_file)

    def _write(self, provenance: Provenance) -> None:
        source, output = self.task.input, self.task.output
        is_rewritten = self.changed or self.output_format is not self.document.format

        def is_done() -> bool:
            return provenance.same_work(self.provenance_reader.read(output))

        with writing_output(output, source, self.options.overwrite, is_done) as temporary:
            if is_rewritten:
                with temporary.open("w+b") as file:
                    self.document.save(file, self.output_format, provenance.added_to_xmp(self.document.xmp))
            else:
                # Not `copyfile`, which takes two files for one on drives without inode numbers.
                with source.open("rb") as original, temporary.open("wb") as copy:
                    shutil.copyfileobj(original, copy)
            has_readable_xmp = (
                is_rewritten and "xmp" in self.output_format.holds and not self.document.encrypted
            )
            if not has_readable_xmp:
                append_entry(output, file_digest(temporary), vars(provenance))


def _output_format(task: Task, actual: formats.Format) -> formats.Format:
    """The format that the output's name asks for.

    A misnamed input, such as a PNG called `a.jpg`, keeps its `actual` format if the output is named alike.
    """
    named = formats.by_name(task.output)
    chosen = actual if named is None or named is formats.by_name(task.input) else named
    return formats.JPEG if chosen is formats.HEIC else chosen
