"""How much the server takes in, and how long it keeps it."""

from dataclasses import dataclass

MEGABYTE = 10**6


@dataclass(frozen=True)
class Limits:
    upload_megabytes: int = 500
    keep_minutes: int = 60  # from the end of a job's batch
    unfinished_jobs: int = 32
    stored_megabytes: int = 5000  # past this, no upload begins
    silent_seconds: float = 60  # an upload that stalls must give up its place
