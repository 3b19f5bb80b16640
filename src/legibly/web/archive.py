"""Several results as one ZIP file."""

import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from legibly.jobs.planning import Task, with_unique_outputs
from legibly.web.job import Job

_CHUNK_BYTES = 2**20


def zipped(jobs: Sequence[Job]) -> Iterator[bytes]:
    """The archive, in pieces. It is not compressed, since the results are."""
    # A temporary file, because some unpackers cannot read a ZIP that was written as a stream.
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w") as archive:
            for task in with_unique_outputs([Task(job.output, Path(job.result_name)) for job in jobs]):
                archive.write(task.input, task.output)
        file.seek(0)
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk
