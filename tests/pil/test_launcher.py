"""python -m imgops.pil"""

import os
import py_compile
import zipapp
import zipfile
from ast import literal_eval
from pathlib import Path

import pytest

from imgops._core import system

from ..batch.support import finish, python
from ..support.marks import needs_fork
from ..support.processes import START_METHODS

PROGRAM = """
import multiprocessing, sys
from PIL import Image
import sibling

def kernels_used(_=None):
    from imgops._core.kernels import tiles
    names, run = [], tiles.run
    tiles.run = lambda *arguments: (names.append(arguments[1].__name__), run(*arguments))
    Image.new("RGB", (300, 200)).rotate(5, Image.Resampling.BILINEAR)
    tiles.run = run
    return names

if __name__ == "__main__":
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        print(sys.argv[2:], kernels_used(), pool.map(kernels_used, range(2)))
    sys.exit(7)
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "sibling.py").touch()
    return tmp_path


@pytest.mark.parametrize("start", START_METHODS)
@pytest.mark.parametrize("as_module", [False, True])
def test_workers_use_our_kernels(folder, start, as_module):
    program = ["-m", "program"] if as_module else [str(folder / "program.py")]
    arguments = start, "-m", "--help", "--", "a b"
    process = python(
        "-m", "imgops.pil", *program, *arguments, cwd=folder if as_module else folder.parent
    )
    assert finish(process, 7)[0] == "['-m', '--help', '--', 'a b'] ['Warp'] [['Warp'], ['Warp']]\n"


SURROUNDINGS = """
import atexit, pickle, sys
class Own: pass
atexit.register(lambda: print(pickle.dumps(Own())))
print(__file__, __name__, __spec__ and __spec__.name, __builtins__, sys.argv, sys.path)
"""


@pytest.mark.parametrize("flags", [[], ["-P"]])
@pytest.mark.parametrize("program", ["app/__main__.py", "app", "app.zip", "app.pyc", "-m app"])
def test_a_program_finds_what_python_would_give_it(tmp_path, monkeypatch, flags, program):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    Path("app").mkdir()
    Path("app/__main__.py").write_text(SURROUNDINGS)
    py_compile.compile("app/__main__.py", "app.pyc")
    zipapp.create_archive("app", "app.zip")
    arguments = *program.split(), "argument"
    expected = finish(python(*flags, *arguments))
    assert finish(python(*flags, "-m", "imgops.pil", *arguments)) == expected


def test_without_it_they_do_not(folder):
    assert finish(python("program.py", "spawn", cwd=folder), 7)[0] == "[] [] [[], []]\n"


@pytest.mark.parametrize("arguments", [[], ["-m"], ["missing.py"], ["-m", "missing"], ["-x"]])
def test_wrong_usage(folder, arguments):
    assert "error: " in finish(python("-m", "imgops.pil", *arguments, cwd=folder), 2)[1]


SCRIPT = """
from gallery_app import main
if __name__ == "__main__":
    main()
"""
REPORTED = """
import multiprocessing, sys
from PIL import Image

def work(side):
    Image.new("RGB", (side, side)).resize((side // 2, side // 2)).convert("CMYK")

def main():
    work(400)
    with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
        pool.map(work, [400, 400, 4])
    print(sys.argv[2:])
"""


@pytest.mark.parametrize("start", ["spawn", pytest.param("fork", marks=needs_fork)])
def test_the_report_of_a_command_on_the_path(tmp_path, monkeypatch, start):
    if system.IS_WINDOWS:  # where pip appends the script, zipped, to a launcher
        (tmp_path / "shell.bat").write_text("echo")
        (tmp_path / "gallery.exe").write_bytes(b"MZ")
        with zipfile.ZipFile(tmp_path / "gallery.exe", "a") as archive:
            archive.writestr("__main__.py", SCRIPT)
    else:
        (tmp_path / "shell").write_text("#!/bin/sh\n")
        (tmp_path / "gallery").write_text(f"#!/usr/bin/env python{SCRIPT}")
        for name in ("shell", "gallery"):
            (tmp_path / name).chmod(0o755)
    (tmp_path / "gallery_app.py").write_text(REPORTED)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    output, errors = finish(python("-m", "imgops.pil", "--report", "gallery", start, "--report"))
    assert output == "['--report']\n"
    assert [" ".join(line.split()) for line in errors.splitlines()] == [
        "imgops: calls that ran on its kernels: 3",
        "3 Image.resize",
        "imgops: calls handed back to Pillow: 5",
        "4 Image.convert: no kernel for RGB to CMYK",
        "1 Image.resize: too small to gain",
    ]
    assert "not a Python program" in finish(python("-m", "imgops.pil", "shell"), code=2)[1]


def test_status_counts_calls_and_names_what_is_not_replaced():
    program = """
from PIL import Image, ImageFilter
import imgops.pil
assert not imgops.pil.status()["installed"]
Image.blend = lambda *_: None
imgops.pil.install()
Image.new("RGB", (99, 99)).filter(ImageFilter.GaussianBlur(2))
Image.new("I", (300, 300)).reduce(2)
print(imgops.pil.status())
"""
    assert literal_eval(finish(python("-c", program))[0]) == {
        "installed": True,
        "ran": {"GaussianBlur.filter": 1},
        "handed_back": {"Image.reduce": {"no kernel for mode I with these arguments": 1}},
        "not_replaced": {"Image.blend": "another library has replaced it"},
    }
