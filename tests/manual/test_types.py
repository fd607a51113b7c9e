"""What a type checker tells users."""

import subprocess
import sys
from pathlib import Path
from typing import get_args

import imgops
from imgops.batch import _formats

PACKAGE = Path(imgops.__file__).parent


def check(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], cwd=PACKAGE.parent, capture_output=True, text=True
    )
    assert not done.returncode, done.stdout + done.stderr


def test_a_program_passes_mypy_strict():
    check("mypy", "--strict", Path(__file__).with_name("typed_program.py"))


def test_the_stubs_describe_the_compiled_modules():
    compiled = list(PACKAGE.glob("*/kernels/*.pyx"))
    assert compiled and all(path.with_suffix(".pyi").exists() for path in compiled)
    modules = [f"imgops.{path.parts[-3]}.kernels.{path.stem}" for path in compiled]
    check("mypy.stubtest", "--mypy-config-file", "pyproject.toml", *modules)


def test_the_type_of_format_names_every_format():
    named = {_formats.named(name).name.lower() for name in get_args(_formats.FormatName)}
    assert named == set(_formats.NAMES.split(", "))
