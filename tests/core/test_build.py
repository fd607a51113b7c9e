"""What setup.py makes again, in a toy package with a stand-in for the compiler."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from ..support.marks import needs_posix

SETUP = Path(__file__).parents[2] / "setup.py"

pytest.importorskip("Cython")
pytest.importorskip("setuptools", "77")
pytestmark = [
    needs_posix("shell"),
    pytest.mark.skipif(not SETUP.exists(), reason="needs the source"),
]

CORE = "imgops/_core/kernels"
FILES = {
    "cc": '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\necho built >"$2"\n',
    "pyproject.toml": '[project]\nname = "toy"\nversion = "1"\n[tool.setuptools]\npackages = []\n',
    "imgops/__init__.py": "",
    "imgops/_core/__init__.py": "",
    "imgops/rank/kernels/codegen/emit.py": "def cython_source():\n    return ''\n",
    f"{CORE}/__init__.py": "",
    f"{CORE}/views.h": "",
    f"{CORE}/sizes.pxd": "cdef enum:\n    SIZE = 1\n",
    f"{CORE}/part.pxi": "part = 1\n",
    f"{CORE}/tiles.pyx": "from .sizes cimport SIZE\nsize = SIZE\n",
    f"{CORE}/other.pyx": 'include "part.pxi"\n',
}
EVERY_MODULE = {"tiles", "other", "cyutility"}


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    Path("cc").chmod(0o755)
    shutil.copy(SETUP, ".")
    assert made() == ({"tiles", "other"}, EVERY_MODULE)


def made(*command, program=("setup.py",), **settings):
    """The modules that a build translates, and those that it compiles."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("IMGOPS_")}
    log = subprocess.check_output(
        [sys.executable, *program, *(command or ("build_ext", "--inplace"))],
        env=inherited | {"CC": "./cc", "LDSHARED": "./cc"} | settings,
        stderr=subprocess.STDOUT,
        text=True,
    )
    steps = r"Cythonizing [\w/]*/(\w+)\.pyx", r"building '[\w.]*\.(\w+)' extension"
    return tuple(set(re.findall(step, log)) for step in steps)


def edit(name, old, new):
    path = Path(name)
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, (0, 0))  # as an archive or a copy might leave it


def test_only_what_a_change_affects_is_made_again(toy):
    for path in Path(CORE).iterdir():
        path.touch()
    assert made() == (set(), set())
    edit(f"{CORE}/sizes.pxd", "1", "2 + 1\n\ncdef inline int one() noexcept:\n    return 1")
    assert made() == ({"tiles"}, {"tiles"})
    edit(f"{CORE}/part.pxi", "1", "2")
    assert made() == ({"other"}, {"other"})
    edit(f"{CORE}/views.h", "", "#pragma once\n")
    assert made() == (set(), EVERY_MODULE)
    assert made(IMGOPS_OPENMP="0") == (set(), {"tiles"})
    assert made(CFLAGS="-DNEW") == (set(), EVERY_MODULE)
    assert made(IMGOPS_DEBUG="1") == ({"tiles", "other"}, EVERY_MODULE)
    edit("setup.py", '"cdivision": True', '"cdivision": False')
    assert made()[0] == {"tiles", "other"}


def test_under_pip_every_module_has_the_same_memoryview(toy):
    """pip runs setup.py's text, so a new process cannot import the settings from it."""
    edit(f"{CORE}/part.pxi", "part = 1", "def length(char[:] view):\n    return view.shape[0]")
    shutil.rmtree("build")
    as_on_macos = "import multiprocessing; multiprocessing.set_start_method('spawn')"
    made("build_ext", program=["-c", f"{as_on_macos}; exec(open('setup.py').read())"])
    for name in ("other", "cyutility"):
        code = Path("build/release/generated", CORE, f"{name}.c").read_text()
        assert set(re.findall(r"Py_ssize_t suboffsets\[(\d)\]", code)) == {"4"}


def test_a_module_whose_source_has_gone_is_in_no_later_build(toy):
    assert made("bdist_wheel") == (set(), set())
    Path(CORE, "other.pyx").unlink()
    made("bdist_wheel"), made()
    with zipfile.ZipFile(next(Path("dist").glob("*.whl"))) as wheel:
        for modules in map(Path, wheel.namelist()), Path(CORE).iterdir():
            names = {path.name.partition(".")[0] for path in modules if path.suffix == ".so"}
            assert names == {"tiles", "cyutility"}
