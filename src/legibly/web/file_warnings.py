"""Warnings about a file, which are logged for a terminal that the page's user may never see."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collect_warnings(messages: list[str]) -> Iterator[None]:
    """Append to `messages` what `legibly.files` warns of, on any thread. So run one job at a time."""

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    log = logging.getLogger("legibly.files")
    log.addHandler(collector := Collector(logging.WARNING))
    try:
        yield
    finally:
        log.removeHandler(collector)
