"""The examples in the docstrings of what users call, with the shipped networks."""

import doctest

import pytest

from legibly import jobs


@pytest.mark.parametrize("function", [jobs.deblur, jobs.deblur_file, jobs.examine, jobs.plan, jobs.run])
def test_the_example_gives_what_it_shows(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = doctest.DocTestFinder().find(function)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert (failed, attempted > 0) == (0, True)
