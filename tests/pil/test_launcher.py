"""python -m imgops.pil"""

import py_compile
import zipapp
from pathlib import Path

import pytest

from ..batch.support import finish, python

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


@pytest.mark.parametrize("start", ["spawn", "forkserver", "fork"])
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
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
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
