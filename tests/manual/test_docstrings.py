"""Every public function and class explains its arguments, and its example runs as printed."""

import doctest
import inspect
import re

import pytest

import imgops
import imgops.batch.command
from imgops import batch, ndimage, pil

PUBLIC = {
    f"{module.__name__}.{name}": value
    for module in (imgops, pil, batch, batch.command)
    for name in module.__all__
    if inspect.isfunction(value := getattr(module, name)) or inspect.isclass(value)
} | {f"imgops.ndimage.{name}": getattr(ndimage, name) for name in ("install", "uninstall")}


ERRORS = [name for name in PUBLIC if name.endswith("Error")]  # they have no signature


@pytest.mark.parametrize("name", [name for name in PUBLIC if name not in ERRORS])
def test_each_argument_is_described(name):
    entries = re.findall(
        r"^(\w+(?:, \w+)*)(?: : .+|\n    \w.*)$", inspect.getdoc(PUBLIC[name]), re.M
    )
    described = {word for entry in entries for word in entry.split(", ")}
    assert described >= set(inspect.signature(PUBLIC[name]).parameters)


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(PUBLIC[name].__doc__, {}, name, None, 0)
    assert any(line.want for line in example.examples), "an example must show a result"
    assert not doctest.DocTestRunner().run(example).failed
