from pathlib import Path

import pytest

from imgops.batch.command import main


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    """Run every test in an empty folder that has a subfolder `in`."""
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()


@pytest.fixture
def command(capsys):
    """Run `imgops in -o out ARGUMENTS` in this process, check its exit code, return its output."""

    def run(arguments, *more, code=0, files="in -o out"):
        try:
            returned = main([*files.split(), *arguments.split(), *more])
        except SystemExit as exit:
            returned = exit.code
        captured = capsys.readouterr()
        assert returned == code, captured.err
        return captured

    return run
