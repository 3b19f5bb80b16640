"""Collecting logged warnings about a file, for a user who is not at this process's terminal."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collect_warnings(messages: list[str], *, from_any_thread: bool) -> Iterator[None]:
    """Append to `messages` the warnings that Legibly logs during the block."""
    own_thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if from_any_thread or threading.get_ident() == own_thread:
                messages.append(record.getMessage())

    log = logging.getLogger("legibly")
    log.addHandler(collector := Collector(logging.WARNING))
    try:
        yield
    finally:
        log.removeHandler(collector)
