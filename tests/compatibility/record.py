"""Write down what the manual shows of a release: python -m tests.compatibility.record

Run it on the released code, after adding that release's command lines to COMMANDS.
"""

import contextlib
import inspect
import io
import json
import re
import shlex
import shutil
import tempfile
from importlib import import_module
from pathlib import Path

from PIL import Image

from imgops.batch.command import main

RELEASE = Path(__file__).with_name("release.json")
ROOT = Path(__file__).parents[2]

MODULES = ["imgops", "imgops.batch", "imgops.ndimage", "imgops.pil"]
PAGES = ["api", "batch", "cluster", "command", "drop-in", "formats", "other-libraries", "science"]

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
    "in -o out -r --widths 50,100 --sharpen 0.6 --format webp,jpeg --update",
    "in -o out --crop 60x40 --gravity north --rotate 90 --flip vertical --name {width}.{ext}",
    "in -o out --overlay in/text.png --overlay-at center+2+2 --opacity 0.5 --blur 2 --colors 4",
    "in/text.png --to a.jpg --top-hat 9 --bin 2 --progressive --subsampling 444",
    "in/text.png --to a.webp --lossless --depth 8 --frame 0",
]


def resolve(path):
    module, _, name = path.rpartition(".")
    return getattr(import_module(module), name)


def parameters(value):
    """[name, kind, default or None] for each; a type alias or an error has none."""
    is_class = inspect.isclass(value) and not issubclass(value, Exception)
    if not (inspect.isfunction(value) or is_class):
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
        shutil.copy(ROOT / "data" / "text.png", "in")
        shutil.copy(ROOT / "data" / "rocket.jpg", "in/more")
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(io.StringIO()):
            try:
                code = main(shlex.split(line))
            except SystemExit as exit:
                code = exit.code
        pictures = {}
        for path in sorted(Path().rglob("[!.]*.*")):
            with Image.open(path) as image:
                pictures[path.as_posix()] = (
                    f"{image.format} {image.mode} {image.width}x{image.height}"
                )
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
    pages = ROOT / "README.md", *(ROOT / "docs" / f"{page}.md" for page in PAGES)
    shown = set(re.findall(r"\w+", " ".join(page.read_text("utf-8") for page in pages)))
    signatures = {
        f"{module}.{name}": parameters(value)
        for module in MODULES
        for name in sorted(shown.intersection(import_module(module).__all__))
        # SciPy's signatures are for SciPy to keep.
        if (value := resolve(f"{module}.{name}"))
        and (module != "imgops.ndimage" or "install" in name)
    }
    return {
        "signatures": signatures,
        "commands": {line: run_command(line) for line in COMMANDS},
    }


if __name__ == "__main__":
    sections = [
        f' "{section}": {{\n'
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n }"
        for section, entries in record().items()
    ]
    RELEASE.write_text("{\n" + ",\n".join(sections) + "\n}\n")
