"""The exceptions that users see. Each message is one sentence that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager


class LegiblyError(Exception):
    """Something the user can put right. The command prints it and exits with `exit_code`."""

    exit_code = 1


class InputError(LegiblyError, ValueError):
    """An array, file or setting that cannot be used as it is."""

    exit_code = 2


class NotFiniteError(InputError):
    """An array that contains NaN or infinity."""


class EncryptedError(InputError):
    """A file whose password is missing or wrong."""


class SignedError(InputError):
    """A file whose signature a change would void."""


class OutputError(LegiblyError):
    """A result that cannot be written, or would replace something that must stay."""


class CancelledError(LegiblyError):
    """Work that stopped because its caller asked it to."""


class TrainingError(LegiblyError):
    """A training run that cannot go on."""


class MissingExtraError(LegiblyError, ImportError):
    """A feature whose optional dependencies are not installed."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into the line that installs what is missing."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed. In a clone of Legibly, run: pip install ".[{extra}]"'
        ) from error
