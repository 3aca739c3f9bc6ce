import re

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from ringtrue.cli.commands import app


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_help_shows_no_python_types(command):
    result = CliRunner().invoke(app, [*command.split(), "--help"])
    assert result.exit_code == 0 and "Show this message" in result.output
    assert not re.findall(r"<[\w|\[\]]+>|\b(?:bool|str|int|None|Path)\b", result.output)
