"""Which files go in, and where each comes out."""

import os
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

from legibly.errors import InputError, LegiblyError, OutputError
from legibly.files import formats
from legibly.files.hidden import is_hidden
from legibly.files.identity import identities, same_folder
from legibly.jobs.provenance import ProvenanceReader

OUTPUT_INFIX = ".legibly"  # scan.png becomes scan.legibly.png
PIPE = "-"

PathLike = str | os.PathLike[str]


@dataclass(frozen=True, slots=True)
class Task:
    """One file to restore, and where its result goes."""

    input: Path
    output: Path
    error: LegiblyError | None = None  # why it cannot be done, if that is known beforehand
    shown_input: str = ""  # what results and messages call the files, if not by their paths
    shown_output: str = ""
    text_file: Path | None = None  # `run` names it, if the text is asked for

    @property
    def reported_input(self) -> Path:
        return Path(self.shown_input or self.input)

    @property
    def reported_output(self) -> Path:
        return Path(self.shown_output or self.output)

    @property
    def name(self) -> str:
        """What messages call the input."""
        return "Standard input" if self.shown_input == PIPE else str(self.reported_input)


@dataclass(frozen=True)
class Plan:
    tasks: list[Task]
    own_outputs: int  # how many files were left out because Legibly made them


def plan(inputs: Sequence[PathLike], output: PathLike | None = None, password: str = "") -> Plan:
    """Find the files to restore, and give each an output that is no input and no other file's output.

    Args:
        inputs: Images, PDFs, and folders to search for them.
        output: A folder, or a file if there is one input. By default, each result goes beside its input.
        password: Opens encrypted PDFs, to see whether they are Legibly's outputs.

    Returns:
        A `Plan`, whose `tasks` are for `run`. Nothing has been written.

    Example:
        >>> from PIL import Image
        >>> Image.new("L", (64, 64), "white").save("page.png")
        >>> [task.output.name for task in plan(["page.png"]).tasks]
        ['page.legibly.png']
    """
    paths = list(dict.fromkeys(map(Path, inputs)))
    one_file = len(paths) == 1 and not os.path.isdir(paths[0])  # noqa: PTH112 (Path.is_dir can raise)
    if len(paths) == 1 and not os.path.lexists(paths[0]):
        raise InputError(f"{paths[0]} does not exist.")
    folder = None if output is None else Path(output)
    if output is not None and _is_output_file(output, one_file):
        return Plan([protect_originals(Task(paths[0], Path(output)), identities(paths[0]))], 0)

    reader, own_outputs = ProvenanceReader(password), 0
    found: dict[str, Task] = {}
    for path in paths:
        # Several folders each keep their name in the output. A single one is the output.
        root = path if len(paths) == 1 and not one_file else path.parent
        for source, error in _files_in(path, folder):
            if not (one_file or error) and reader.read(source):
                own_outputs += 1
            elif folder is None:
                beside = source.parent / (source.stem + OUTPUT_INFIX + source.suffix)
                found.setdefault(_canonical_path(source), Task(source, beside, error))
            else:
                found.setdefault(
                    _canonical_path(source), Task(source, folder / _relative(source, root), error)
                )
    if not (found or own_outputs):
        raise InputError(f"There are no images or PDFs in {', '.join(map(str, paths))}.")
    originals = {key for task in found.values() for key in identities(task.input)}
    return Plan(
        [protect_originals(task, originals) for task in with_unique_outputs(list(found.values()))],
        own_outputs,
    )


def require_pdf_output(tasks: Sequence[Task]) -> None:
    """Refuse to make files searchable if all of their names say that they are images."""
    if tasks and all(formats.by_name(task.output) not in (None, formats.PDF) for task in tasks):
        raise InputError("Only a PDF can be searchable, so name an output that ends in .pdf.")


def _is_output_file(output: PathLike, one_file: bool) -> bool:
    """Whether `output` names a file, and not a folder. Raises `InputError` if it can be neither."""
    path = Path(output)
    if os.path.isdir(path) or os.fspath(output).endswith(("/", os.sep)):  # noqa: PTH112
        return False
    if not one_file and (formats.by_name(path) or os.path.lexists(path)):
        raise InputError(f"Several files need a folder to go into, and {path} names a file.")
    if one_file and path.suffix and formats.by_name(path) in (None, formats.HEIC):
        raise InputError(
            f"Cannot write {path.suffix} files. If {path} is to be a folder, end it with {os.sep}."
        )
    return one_file and bool(path.suffix)


def _files_in(path: Path, output: Path | None) -> Iterator[tuple[Path, LegiblyError | None]]:
    """`path` itself, or the images and PDFs under it in order, but none that is hidden or in `output`."""
    if not os.path.isdir(path):  # noqa: PTH112
        if not path.name.startswith("._"):
            yield path, None
        return
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(path, onerror=unreadable.append):
        folders[:] = sorted(
            name
            for name in folders
            if not is_hidden(Path(parent, name)) and not (output and same_folder(Path(parent, name), output))
        )
        for name in sorted(names):
            if formats.by_name(Path(name)) and not is_hidden(Path(parent, name)):
                yield Path(parent, name), None
    for error in unreadable:
        yield Path(error.filename), InputError(f"Cannot read {error.filename}: {error.strerror}.")


def _relative(source: Path, root: Path) -> Path:
    """A folder given as ".." must not lead out of the output folder."""
    return Path(*(part for part in source.relative_to(root).parts if part != ".."))


def _canonical_path(path: Path) -> str:
    """A path that is the same however the file's folder was spelled. A link to a file keeps its name."""
    return os.path.join(os.path.realpath(path.parent), path.name)  # noqa: PTH118


class UniquePaths:
    """Hands out paths that differ even on a disk that ignores case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def claim(self, path: Path) -> bool:
        """Take a path, and say whether it was free."""
        key = unicodedata.normalize("NFC", str(path).casefold())
        free = key not in self._taken
        self._taken.add(key)
        return free

    def assign(self, wanted: Sequence[Path]) -> list[Path]:
        """A free path for each, numbered if need be. Paths that need no change get theirs first."""
        claimed = [formats.writable_name(path) == path and self.claim(path) for path in wanted]
        return [path if ok else self._numbered(path) for path, ok in zip(wanted, claimed, strict=True)]

    def _numbered(self, path: Path) -> Path:
        first = formats.writable_name(path)
        numbered = (first.with_stem(f"{first.stem} ({number})") for number in count(2))
        return next(filter(self.claim, chain([first], numbered)))


def with_unique_outputs(tasks: list[Task]) -> list[Task]:
    """The tasks, with outputs that differ from each other."""
    paths = UniquePaths().assign([task.output for task in tasks])
    return [
        task if path == task.output else Task(task.input, path, task.error)
        for task, path in zip(tasks, paths, strict=True)
    ]


def protect_originals(task: Task, originals: set[Hashable]) -> Task:
    """The task, with an error if it would write over one of `originals`."""
    for path in filter(None, (task.output, task.text_file)):
        if identities(path) & originals:
            return replace(task, error=OutputError(f"{path} is an original, and is never overwritten."))
    return task
