"""Run one of the project's tasks. It installs what it needs into .venv, on Linux, macOS or Windows."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")

# The version that the docs' figures were measured with. On Linux, PyPI's build of it brings gigabytes of
# CUDA, unless the CPU build is in .venv already: see docs/install.md.
TORCH = "torch==2.13.0"


def demo() -> None:
    """Deblur and read a simulated photo, into out/demo."""
    install("figures")
    run("python", "-m", "examples.demo", "out/demo")


def test(*arguments: str) -> None:
    """Run all tests. This installs PyTorch."""
    install("dev", TORCH)
    in_parallel = "--numprocesses", "logical", "--maxprocesses", "4", "--dist", "loadfile"
    run("python", "-m", "pytest", *in_parallel, *arguments)


def test_base(*arguments: str) -> None:
    """Run the tests of deblurring, reading and serving, without PyTorch."""
    install("test")
    run("python", "-m", "pytest", "@tests/base.txt", *arguments)


def lint() -> None:
    """Check style, types and the rules for imports."""
    install("dev", TORCH)
    run("ruff", "check", ".")
    run("ruff", "format", "--check", ".")
    run("mypy")
    run("lint-imports")


def bench(*groups: str) -> None:
    """Race the peers, in all groups or those named."""
    install("bench", TORCH)
    run("python", "-m", "benchmarks.race", *groups)


def bench_interfaces(*words: str) -> None:
    """Time each feature, or the rows with the word given."""
    install("bench", TORCH)
    run("python", "-m", "benchmarks.interfaces", *words)


def docs(*arguments: str) -> None:
    """Build the manual as a site, in build/site. It runs the lessons, and fails on a broken link."""
    install("docs", TORCH)
    folders = "--conf-dir", "docs/site", "--doctree-dir", "build/doctrees", ".", "build/site"
    run("python", "-m", "sphinx", "--fail-on-warning", "--fresh-env", *arguments, *folders)


def install(extra: str, *requirements: str) -> None:
    """Put the project and `extra` into .venv, unless that was done since pyproject.toml last changed."""
    done = VENV / f"{extra}.installed"
    if done.exists() and done.stat().st_mtime >= (ROOT / "pyproject.toml").stat().st_mtime:
        return
    print(f"Installing .[{extra}] into {VENV}. This can take some minutes.", flush=True)
    if not PROGRAMS.exists():
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = "python", "-m", "pip", "install", "--quiet", "--only-binary", ":all:"
    run(*pip, "--editable", f".[{extra}]", *requirements)
    run("python", "-m", "compileall", "-q", "src")
    done.touch()


def run(program: str, *arguments: str) -> None:
    """Run a program from .venv, and exit with its code if it fails."""
    if code := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
        sys.exit(code)


def main() -> None:
    functions = demo, test, test_base, lint, bench, bench_interfaces, docs
    tasks = {function.__name__.replace("_", "-"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    listed = "\n".join(f"{name}: {task.__doc__}" for name, task in tasks.items())
    parser.add_argument("task", choices=tasks, metavar="TASK", help=listed)
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="For pytest, Sphinx or a benchmark.")
    given = parser.parse_args()
    tasks[given.task](*given.arguments)


if __name__ == "__main__":
    main()
