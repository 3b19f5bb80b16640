"""The examples in the docstrings of datasets and training run, and so do those in their manual pages."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

from legibly.data.build import from_pages

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With small stand-ins for the datasets that the examples name."""
    folder = tmp_path_factory.mktemp("examples")
    from_pages([], folder / "datasets/generated", generated=2)
    from_pages([], folder / "datasets/practical", "practical", generated=2)
    return folder


@pytest.mark.parametrize("package", ["legibly.data", "legibly.training"])
def test_docstrings(package, folder, monkeypatch):
    monkeypatch.chdir(folder)
    modules = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert any(result.attempted for result in results)
    assert not any(result.failed for result in results)


@pytest.mark.parametrize(("page", "name"), [("datasets.md", "result"), ("training.md", "model")])
def test_manual_pages(page, name, folder, monkeypatch):
    monkeypatch.chdir(folder)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        if "tensorboard" not in example or importlib.util.find_spec("tensorboard"):
            exec(example, names)
    assert name in names
