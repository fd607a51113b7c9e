"""A program that follows the last release's manual keeps working."""

import json
from importlib import import_module

import pytest

from .record import RELEASE, parameters, resolve, run_command

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
NEW_DEFAULTS = {"metadata": "'safe'"}  # each has its upgrade step in CHANGELOG.md


def released(section):
    entries = json.loads(RELEASE.read_text())[section]
    assert entries
    return [pytest.param(key, value, id=key) for key, value in entries.items()]


@pytest.mark.parametrize(("path", "before"), released("signatures"))
def test_every_call_still_binds_alike(path, before):
    module, _, name = path.rpartition(".")
    assert name in import_module(module).__all__
    now = {name: (kind, default) for name, kind, default in parameters(resolve(path)) or []}
    for position, (name, kind, default) in enumerate(before or []):
        assert now[name][0] in (kind, "POSITIONAL_OR_KEYWORD"), name
        assert NEW_DEFAULTS.get(name, default) in (None, now[name][1]), name
        assert kind not in POSITIONAL or list(now)[position] == name
    added = now.keys() - {name for name, _, _ in before or []}
    assert all(now[name][1] is not None for name in added), "a new argument needs a default"


@pytest.mark.parametrize(("line", "before"), released("commands"))
def test_every_command_line_still_does_the_same(line, before):
    now = run_command(line)
    assert (now["exit"], now["pictures"]) == (before["exit"], before["pictures"])
    assert set(now["fields"]) >= set(before["fields"])
