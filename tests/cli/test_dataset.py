import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from legibly.cli import app
from legibly.data import generate_page, open_dataset
from legibly.errors import InputError

IMDB = Path(__file__).parents[1] / "data" / "fixtures" / "text_imdb_v7.mat"


def run(*arguments):
    return CliRunner().invoke(app, ["dataset", *map(str, arguments)], catch_exceptions=False).output


def test_generated_pages_need_neither_pytorch_nor_the_file_libraries(tmp_path):
    script = (
        "import sys; sys.modules.update(torch=None, pypdfium2=None, cv2=None, imagecodecs=None);"
        "from legibly.cli import main; main()"
    )
    subprocess.run([sys.executable, "-c", script, "dataset", "--generated", "2", "-o", tmp_path], check=True)
    assert open_dataset(tmp_path).recipe == "camera"


def test_each_kind_of_source_reaches_its_recipe(tmp_path):
    for folder, divisor in {"sharp": 1, "dim": 2}.items():
        (tmp_path / folder).mkdir()
        for seed in range(2):
            page = generate_page(seed, shape=(128, 256)).pixels
            Image.fromarray(page // divisor).save(tmp_path / folder / f"{seed}.png")
    cases = [
        ([tmp_path / "sharp"], "camera", "2 training and 2 validation crops of 128×128"),
        ([tmp_path / "sharp", "--recipe", "practical"], "practical", "8 training and 8 validation"),
        ([tmp_path / "sharp", "--damaged", tmp_path / "dim"], "pairs", "2 training and 2 validation"),
        ([IMDB], "practical", "3 training and 2 validation"),
    ]
    for number, (arguments, recipe, summary) in enumerate(cases):
        assert summary in run(*arguments, "-o", tmp_path / str(number))
        assert open_dataset(tmp_path / str(number)).recipe == recipe


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name that is not UTF-8")
def test_the_folders_name_is_shown_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run(IMDB, "-o", "caf\udce9 10\u202fAM").startswith("caf\\udce9 10\u202fAM: 3 training")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--damaged", "a"], "one source"), ([IMDB, IMDB], "one source"), ([IMDB, "--pages", 2], "--pages")],
)
def test_options_that_cannot_apply_are_not_ignored(tmp_path, arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments, "-o", tmp_path)
