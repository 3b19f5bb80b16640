"""The examples in the docstrings of what users call, with the shipped networks."""

import doctest

import pytest

from legibly import jobs
from legibly.restore import RestoreSettings


@pytest.mark.parametrize(
    "function",
    [jobs.deblur, jobs.deblur_file, jobs.examine, jobs.plan, jobs.run, jobs.Options, RestoreSettings],
)
def test_the_example_gives_what_it_shows(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = doctest.DocTestFinder(recurse=False).find(function)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)
