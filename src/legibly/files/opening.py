"""Open any supported file, by what it holds and not by its name."""

import stat
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from legibly.errors import InputError, LegiblyError
from legibly.files import formats
from legibly.files.document import Document, Unexamined
from legibly.files.image_file import ImageFile


@contextmanager
def decoding(name: object) -> Iterator[None]:
    """Turn a decoder's failure into one sentence. On damaged data they raise all kinds of exception."""
    try:
        yield
    except (LegiblyError, Unexamined):
        raise
    except MemoryError as error:
        raise InputError(f"There is not enough memory to read {name}.") from error
    except Exception as error:
        raise InputError(f"{name} is damaged or cut short ({str(error).strip().rstrip('.')}).") from error


@contextmanager
def open_document(path: Path, password: str = "", name: object = None) -> Iterator[Document]:
    """Read a file's header. No pixels are decoded yet. Messages call the file `name`."""
    name = name or path
    with ExitStack() as stack:
        try:
            if not stat.S_ISREG(path.stat().st_mode):  # opening a named pipe would wait for ever
                raise InputError(f"{name} is not an ordinary file.")
            file = stack.enter_context(path.open("rb"))
            header = file.read(formats.HEADER_BYTES)
            file.seek(0)
        except FileNotFoundError as error:
            raise InputError(f"{name} does not exist.") from error
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
        if not header:
            raise InputError(f"{name} is empty.")
        format = formats.by_content(header)
        if format is None:
            raise InputError(f"{name} is none of: {', '.join(known.name for known in formats.FORMATS)}.")
        with decoding(name):
            if format is formats.PDF:
                from legibly.files.pdf.pdf_file import PdfFile

                document: Document = PdfFile(file, name, password)
            else:
                document = ImageFile(file, name, format)
        yield stack.enter_context(closing(document))
