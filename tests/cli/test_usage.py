"""Help and usage errors, which are what breaks when Typer and Click do not suit each other."""

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from legibly.cli import app


@pytest.mark.parametrize("command", get_command(app).commands)
def test_every_command_has_help(command):
    done = CliRunner().invoke(app, [command, "--help"], catch_exceptions=False)
    assert done.exit_code == 0
    assert "Usage" in done.output


@pytest.mark.parametrize("command", ["deblur", "dataset", "lessons"])
def test_a_missing_argument_or_option_is_a_usage_error(command):
    done = CliRunner().invoke(app, [command], catch_exceptions=False)
    assert done.exit_code == 2
    assert "Missing" in done.output
