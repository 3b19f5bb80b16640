import os

import pytest

from legibly.errors import OutputError
from legibly.files.atomic import check_writable, writing

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "page.png"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_a_folder_that_cannot_be_made_gets_one_sentence(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(OutputError, match=r"Cannot write .*page\.png"), writing(tmp_path / "file/page.png"):
        pass


@posix
@pytest.mark.parametrize("mode", [0o600, 0o400, 0o640, 0o644])
def test_an_output_is_never_more_readable_than_its_input(tmp_path, mode):
    (tmp_path / "in").touch(mode)
    with writing(tmp_path / "out", like=tmp_path / "in") as temporary:
        assert not temporary.stat().st_mode & 0o077 & ~mode
    assert not (tmp_path / "out").stat().st_mode & 0o077 & ~mode


@posix
def test_a_file_from_a_private_folder_stays_private_outside_it(tmp_path):
    (tmp_path / "private").mkdir(0o700)
    (tmp_path / "private/in").touch(0o644)
    with writing(tmp_path / "out", like=tmp_path / "private/in"):
        pass
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


def test_a_file_is_no_folder_even_if_it_is_executable_as_all_are_on_windows(tmp_path):
    (tmp_path / "program").touch(0o777)
    with pytest.raises(OutputError, match="is not a folder"):
        check_writable(tmp_path / "program/out/a.png")
