"""The manual's examples run, and its reference describes each function in full."""

import inspect
import pkgutil
import re
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFilter

import legibly
from examples import stages

DOCS = Path(__file__).parents[1] / "docs"


def run_examples(page):
    names = {"__name__": "__main__"}
    for example in re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL):
        exec(example, names)
    return names


def functions_in_the_reference():
    text = "".join(page.read_text("utf-8") for page in sorted(DOCS.glob("reference/*.md")))
    found = [pkgutil.resolve_name(name) for name in re.findall(r"autofunction:: (\S+)", text)]
    for module in map(pkgutil.resolve_name, re.findall(r"automodule:: (\S+)", text)):
        own = [name for name, each in vars(module).items() if inspect.getmodule(each) is module]
        found += [getattr(module, name) for name in getattr(module, "__all__", own) if name[0] != "_"]
    return [each for each in found if inspect.isfunction(each) and each is not legibly.errors.needs_extra]


def what_is_undocumented(function):
    text, signature = inspect.getdoc(function) or "", inspect.signature(function)
    described = " ".join(re.findall(r"^    ([\w*, ]+):", text, re.MULTILINE))
    missing = [name for name in signature.parameters if not re.search(rf"\b{name}\b", described)]
    is_context_manager = inspect.isgeneratorfunction(inspect.unwrap(function))
    if signature.return_annotation is not None and not is_context_manager and "Returns:" not in text:
        missing.append("the return value")
    return missing if ">>>" in text else [*missing, "an example"]


def test_each_function_in_the_reference_has_its_parameters_result_and_an_example():
    gaps = {f"{f.__module__}.{f.__name__}": what_is_undocumented(f) for f in functions_in_the_reference()}
    assert len(gaps) > 80
    assert {name: missing for name, missing in gaps.items() if missing} == {}


@pytest.mark.filterwarnings("ignore::ResourceWarning")  # the examples leave their images open, for brevity
def test_deblurring_from_python(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = Image.new("L", (224, 64), "white")
    ImageDraw.Draw(page).text((16, 16), "Total due 38.50", "black", font_size=24)
    Path("archive").mkdir()
    for name in "photo.jpg", "scan.pdf", "archive/bill.png":
        page.filter(ImageFilter.GaussianBlur(2)).save(name)
    assert run_examples("deblurring-in-python.md")["result"].verdict == "restored"
    assert all(Path(name).exists() for name in ("sharp.png", "sharp.pdf", "sharp.txt", "restored/bill.png"))


def test_models_blocks_and_networks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        assert run_examples("python.md")["model"].network["wave"].block.name == "sine"
    finally:
        legibly.set_threads(None)


def test_the_compute_kernel_in_the_architecture():
    assert run_examples("architecture.md")["x"].min() == 2


def test_the_script_draws_each_picture_of_how_it_works(tmp_path):
    stages.main(tmp_path)
    shown = re.findall(r"\(pictures/(.*?)\)", (DOCS / "how-it-works.md").read_text("utf-8"))
    assert sorted(path.name for path in tmp_path.iterdir()) == shown
