"""Run `imagine` in this process, which spares each test the imports."""

from typer.testing import CliRunner

from imagination_captioning_cli.main import app


def imagine(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def succeeds(*arguments):
    result = imagine(*arguments)
    assert result.exit_code == 0, result.stderr or repr(result.exception)
    return result


def error_of(*arguments):
    """The one line with which the command fails."""
    result = imagine(*arguments)
    assert result.exit_code == 1 and isinstance(result.exception, SystemExit), repr(result.exception)
    line = result.stderr.splitlines()[-1]
    assert line.startswith("error: ")
    return line
