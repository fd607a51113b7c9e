"""Programs and pickles made for any release keep working. record.py adds a release."""

import base64
import json
import pickle
from importlib import import_module

import pytest
from PIL import Image, ImageFilter

from .record import DATA, RELEASES, evaluate, parameters, resolve, run_command

POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")


def released(section):
    entries = [
        pytest.param(key, value, id=f"{path.stem}-{key}")
        for path in sorted(RELEASES.glob("*.json"))
        for key, value in json.loads(path.read_text())[section].items()
    ]
    assert entries
    return entries


@pytest.mark.parametrize(("path", "before"), released("signatures"))
def test_every_call_still_binds_alike(path, before):
    module, _, name = path.rpartition(".")
    assert name in import_module(module).__all__
    now = {name: (kind, default) for name, kind, default in parameters(resolve(path)) or []}
    for position, (name, kind, default) in enumerate(before or []):
        assert now[name][0] in (kind, "POSITIONAL_OR_KEYWORD"), name
        assert default in (None, now[name][1]), name
        assert kind not in POSITIONAL or list(now)[position] == name
    added = now.keys() - {name for name, _, _ in before or []}
    assert all(now[name][1] is not None for name in added), "a new argument needs a default"


@pytest.mark.parametrize(("expression", "stored"), released("pickles"))
def test_every_pickle_still_loads(expression, stored):
    loaded, fresh = pickle.loads(base64.b64decode(stored)), evaluate(expression)
    assert type(loaded) is type(fresh)
    with Image.open(DATA / "text.png") as photo:
        if "(" not in expression:
            assert loaded is fresh
        elif isinstance(fresh, ImageFilter.Filter):
            assert photo.filter(loaded) == photo.filter(fresh)
        elif callable(fresh):
            assert loaded(photo) == fresh(photo)
        else:
            assert loaded == fresh


@pytest.mark.parametrize(("line", "before"), released("commands"))
def test_every_command_line_still_does_the_same(line, before):
    now = run_command(line)
    assert (now["exit"], now["pictures"]) == (before["exit"], before["pictures"])
    assert set(now["fields"]) >= set(before["fields"])
