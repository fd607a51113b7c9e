"""Whole jobs: a tiny call, an import, a folder of photos, and busy servers."""

import os
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from . import inputs
from .case import Case, Section, Trial

FILES, REQUESTS = 100, 50

_SERVER = """
import io, sys
from PIL import Image
import imgops
photo = Image.open(sys.argv[1]).copy()
for line in sys.stdin:
    for _ in range(int(line)):
        small = imgops.resize(photo, (640, 360), "lanczos")
        small.save(io.BytesIO(), "JPEG")
    print(small.size, flush=True)
"""

_LIBVIPS_JOB = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import pyvips
source, target = map(Path, sys.argv[1:])
def shrink(path):
    small = pyvips.Image.thumbnail(str(path), 1024, height=1024)
    small.write_to_file(str(target / path.name), Q=90)
list(ThreadPoolExecutor(2).map(shrink, source.iterdir()))
"""


_LIBVIPS_WIDTHS = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
import pyvips
source, target = map(Path, sys.argv[1:])
def shrink(path):
    largest = pyvips.Image.thumbnail(str(path), 320, height=10**6).copy_memory()
    for small in (largest, largest.thumbnail_image(160, height=10**6)):
        small.write_to_file(str(target / f"{path.stem}-{small.width}.jpg"), Q=90)
list(ThreadPoolExecutor(2).map(shrink, source.iterdir()))
"""


def _tiny(by_imgops: bool) -> Trial:
    import cv2

    import imgops

    source = inputs.array((8, 8))
    call = partial(imgops.median_filter if by_imgops else cv2.medianBlur, source, 3)
    return Trial(call, partial(np.array_equal, cv2.medianBlur(source, 3)))


def _default_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name != "IMGOPS_NUM_THREADS"}


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, env=_default_environment())


def _importing(modules: str) -> Trial:
    return Trial(partial(_python, "-c", f"import {modules}"))


@cache
def _workspace() -> tempfile.TemporaryDirectory[str]:
    workspace = tempfile.TemporaryDirectory()
    Path(workspace.name, "out").mkdir()
    for name, size in [("in", inputs.TWELVE_MP), ("large", (6000, 4000))]:
        (first := Path(workspace.name, name, "0.jpg")).parent.mkdir()
        inputs.image(size, "RGB").save(first, quality=90)
        for number in range(1, FILES):
            first.with_stem(str(number)).hardlink_to(first)
    return workspace


def _folder(by_imgops: bool) -> Trial:
    source, target = (Path(_workspace().name, name) for name in ("in", "out"))
    ours = ["--resize", "1024x1024", "--quality", "90", "-j", "2", "--quiet"]
    arguments = (
        ["-m", "imgops", source, "-o", target, *ours]
        if by_imgops
        else ["-c", _LIBVIPS_JOB, source, target]
    )

    def shrink_all() -> None:
        for path in target.iterdir():
            path.unlink()
        _python(*arguments)

    def all_shrunk(_: None) -> bool:
        expected = np.asarray(inputs.image(inputs.TWELVE_MP, "RGB").resize((1024, 768)), float)
        errors = [
            np.abs(np.asarray(Image.open(path)) - expected).mean() for path in target.iterdir()
        ]
        return len(errors) == FILES and max(errors) < 5

    return Trial(shrink_all, all_shrunk)


def _widths(step: str | None, widths: tuple[int, ...] = (160, 320)) -> Trial:
    """By libvips, if there is no step."""
    source, target = (Path(_workspace().name, name) for name in ("large", "out"))
    arguments = ["-c", _LIBVIPS_WIDTHS, source, target]
    if step:
        arguments = ["-m", "imgops", source, "-o", target, *step.split(), "-j", "2", "--quiet"]

    def shrink_all() -> None:
        for path in target.iterdir():
            path.unlink()
        _python(*arguments)

    def has_every_width(_: None) -> bool:
        found = sorted(Image.open(path).width for path in target.iterdir())
        return found == sorted(widths * FILES)

    return Trial(shrink_all, has_every_width)


def _servers(one_thread_each: bool) -> Trial:
    photo = Path(_workspace().name, "request.jpg")
    inputs.image(inputs.FULL_HD, "RGB").save(photo, quality=90)
    environment = dict(os.environ) if one_thread_each else _default_environment()
    servers = [
        subprocess.Popen(
            [sys.executable, "-c", _SERVER, photo],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
            bufsize=0,
        )
        for _ in range(os.cpu_count() or 1)
    ]

    def serve() -> list[bytes]:
        for server in servers:
            assert server.stdin
            server.stdin.write(b"%d\n" % REQUESTS)
        return [server.stdout.readline() for server in servers if server.stdout]

    return Trial(serve, lambda answers: set(answers) == {b"(640, 360)\n"})


WHOLE = Section(
    "Whole jobs",
    f"The folder holds {FILES} JPEGs of 12 MP, shrunk to 1024 pixels by two workers on each side."
    f" The widths are 160 and 320 of {FILES} JPEGs of 24 MP, from one decode on each side."
    " These and the import are timed as whole processes. The servers, one for each core, each"
    f" shrink and encode {REQUESTS} pictures of 1920×1080.",
    [
        Case("call on 8×8", partial(_tiny, True), {"OpenCV": partial(_tiny, False)}, 0.1, False),
        Case(
            "import",
            partial(_importing, "imgops"),
            {"NumPy and Pillow": partial(_importing, "numpy, PIL.Image")},
            None,
            False,
        ),
        Case(
            "folder",
            partial(_folder, True),
            {"libvips thumbnail": partial(_folder, False)},
            1.3,
            False,
        ),
        Case(
            "widths",
            partial(_widths, "--widths 160,320"),
            {"libvips thumbnail": partial(_widths, None)},
            1,
            False,
        ),
        Case(
            "widths, against one size",
            partial(_widths, "--widths 160,320"),
            {"imgops --resize 320x": partial(_widths, "--resize 320x", (320,))},
            0.85,
            False,
        ),
        Case(
            "servers, default threads",
            partial(_servers, False),
            {"imgops, one thread each": partial(_servers, True)},
            0.9,
            False,
        ),
    ],
)
