"""The examples in the docstrings of blocks and networks run, and so do those in their manual pages."""

import doctest
import importlib
import pkgutil
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "package", ["legibly.blocks", "legibly.kernels", "legibly.network", "legibly.pytorch"]
)
def test_docstrings(package):
    modules = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    results = [doctest.testmod(importlib.import_module(module.name)) for module in modules]
    assert any(result.attempted for result in results)
    assert not any(result.failed for result in results)


def test_the_page_on_own_networks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / "own-networks.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert not names["module"][3].bias.equal(
        names["torch"].tensor(names["model"].network["3"].weights["biases"])
    )
