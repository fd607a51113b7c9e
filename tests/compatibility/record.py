"""Write down a release's public surface: python -m tests.compatibility.record COMMIT

Run it on the released code, after adding what that release adds to the three lists here. The
files of earlier releases never change.
"""

import base64
import contextlib
import inspect
import io
import json
import pickle
import re
import shlex
import shutil
import sys
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path

from PIL import Image

import imgops
from imgops.batch.command import main

RELEASES = Path(__file__).parent / "releases"
DATA = Path(__file__).parents[2] / "data"

MODULES = [
    "imgops",
    "imgops.batch",
    "imgops.batch.command",
    "imgops.pil",
    "imgops.pointwise",
    "imgops.rank",
    "imgops.rearrange",
    "imgops.resample",
]

# Every public function and class is pickled too.
OBJECTS = [
    "imgops.batch.Resize('40x30^', filter='bicubic', linear=True)",
    "imgops.batch.Resize('12.5%', filter='nearest')",
    "imgops.batch.Multiply(1.5)",
    "imgops.batch.Result(Path('a.png'), Path('out/a.png'), 'written', None, ('a notice',))",
    "imgops.pil.MedianFilter(5)",
    "imgops.pil.MinFilter()",
    "imgops.pil.MaxFilter(3)",
    "imgops.pil.RankFilter(3, 2)",
    "partial(imgops.median_filter, size=5, footprint='disk')",
]

# Each runs in a folder that holds in/text.png and in/more/rocket.jpg.
COMMANDS = [
    "--version",
    "--info",
    "--help",
    "-h",
    "in -o out --median 3 --resize 100x100 --multiply 1.1",
    "in --output out --recursive --min 5 --max 5 --footprint disk --jobs 2 --quiet",
    "in -o out -r --resize 50% --filter nearest --format png -j 1 -q",
    "in -o out -r --resize 64x64 --fit cover --linear --full-decode --format tiff",
    "in -o out --resize 900x --enlarge --hot-pixels 20 --upsample 2",
    "in -o out --resize '64x48!' --format jpeg --quality 70 --background '#336699'",
    "in -o out -r --format webp --metadata web --json",
    "in -o out --multiply in/text.png --metadata none --format bmp",
    "in -o out --resize x40 --format gif --overwrite",
    "in -o out --resize '80x80>' --skip-existing",
    "in --in-place --resize 25%",
    "in -o out -r --median 3 --dry-run --json --scheduler tcp://127.0.0.1:8786",
    "-o out --median 3 -- in/text.png",
    "in -o out --median 3 --max-pixels 100",
    "in -o out --resize 100",
]


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def evaluate(expression):
    return eval(expression, {"imgops": imgops, "partial": partial, "Path": Path})


def parameters(value):
    """[name, kind, default or None] for each; a type alias has none."""
    if not (inspect.isfunction(value) or inspect.isclass(value)):
        return None
    return [
        [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(value).parameters.values()
    ]


def run_command(line):
    """Its exit code, the fields of its JSON, and the pictures that are then on the disk."""
    printed = io.StringIO()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("in/more").mkdir(parents=True)
        shutil.copy(DATA / "text.png", "in")
        shutil.copy(DATA / "rocket.jpg", "in/more")
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
            try:
                code = main(shlex.split(line))
            except SystemExit as exit:
                code = exit.code
        pictures = {}
        for path in sorted(Path().rglob("*.*")):
            with Image.open(path) as image:
                pictures[str(path)] = f"{image.format} {image.mode} {image.width}x{image.height}"
    lines = printed.getvalue().splitlines()
    fields = {field for line in lines if line.startswith("{") for field in json.loads(line)}
    return {"exit": code, "fields": sorted(fields), "pictures": pictures}


def flags():
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.suppress(SystemExit):
        main(["--help"])
    return set(re.findall(r"(?:^  |, )(--?[a-z][a-z-]*)", printed.getvalue(), re.M))


def record():
    untried = flags() - {word for line in COMMANDS for word in shlex.split(line)}
    assert not untried, f"add a command line with {untried}"
    paths = [f"{module}.{name}" for module in MODULES for name in import_module(module).__all__]
    signatures = {path: parameters(resolve(path)) for path in paths}
    pickled = [path for path in paths if signatures[path] is not None] + OBJECTS
    return {
        "signatures": signatures,
        "pickles": {e: base64.b64encode(pickle.dumps(evaluate(e), 4)).decode() for e in pickled},
        "commands": {line: run_command(line) for line in COMMANDS},
    }


if __name__ == "__main__":
    sections = [
        f' "{section}": {{\n'
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n }"
        for section, entries in record().items()
    ]
    with (RELEASES / f"{sys.argv[1]}.json").open("x") as file:
        file.write("{\n" + ",\n".join(sections) + "\n}\n")
