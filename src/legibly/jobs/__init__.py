"""Deblurring images, files and folders. Results are plain data; showing them is the caller's job."""

from legibly.files.lines import Line
from legibly.jobs.options import Options
from legibly.jobs.planning import Task, plan
from legibly.jobs.results import FileResult, PageResult
from legibly.jobs.running import run
from legibly.jobs.single import deblur, deblur_file, examine

__all__ = [
    "FileResult",
    "Line",
    "Options",
    "PageResult",
    "Task",
    "deblur",
    "deblur_file",
    "examine",
    "plan",
    "run",
]
