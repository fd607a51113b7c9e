#!/usr/bin/env bash
# Follow docs/contributing.md's "Adding an operation" and "Adding a step" in a copy, then lint and test the result.
source "$(dirname "$0")/common.sh"

copy_checkout
python - <<'PYTHON'
import re
from pathlib import Path

guide = Path("docs/contributing.md").read_text("utf-8")
for name, code in re.findall(r"`([\w/.]+)`:\n\n```\w+\n(.*?)```", guide, re.S):
    path = Path(name)
    if path.exists():
        code = re.sub(r"(?s)(.*\nfrom \.[^\n]*\n)", rf"\1{code}", path.read_text())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(code)
    print(name)
Path("tests/tone/__init__.py").touch()
PYTHON

ruff check --quiet --select I --fix imgops/__init__.py imgops/batch/__init__.py # sorts the exports
build
ruff check imgops tests
ruff format --check imgops tests
cython-lint imgops/tone/kernels/*.pyx
mypy
lint-imports
python -m imgops data -o out --solarize 128
python -m pytest -q tests/tone tests/manual tests/compatibility
