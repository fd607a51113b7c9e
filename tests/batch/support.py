"""Fixtures made on the spot, and ways to look at the results."""

import os
import signal
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
from PIL import Image, ImageSequence, features

import imgops
from imgops._core import system

ROOT = Path(__file__).parents[2]
KILLED = system.KILL if system.IS_WINDOWS else -system.KILL  # the exit code
OWN_TERMINAL = (
    {"creationflags": subprocess.CREATE_NO_WINDOW}
    if system.IS_WINDOWS
    else {"start_new_session": True}
)

HAS_AVIF = "avif" in features.get_supported_modules()
needs_avif = pytest.mark.skipif(not HAS_AVIF, reason="this Pillow has no AVIF")


def noise(*shape, dtype=np.uint8, seed=0):
    return np.random.default_rng(seed).integers(np.iinfo(dtype).max, size=shape, dtype=dtype)


def photo(size=None):
    with Image.open(ROOT / "data" / "coffee.png") as image:
        return Image.fromarray(np.asarray(image.convert("RGB").resize(size or image.size)))


def load(path):
    with Image.open(path) as image:
        image.load()
        return image


def pixels(path, mode=None):
    return np.asarray(load(path).convert(mode) if mode else load(path))


def frames(path):
    """Return the RGBA frames that a viewer shows, their delays, and the stored loop count."""
    with Image.open(path) as image:
        loop = image.info.get("loop")
        shown = [(each.convert("RGBA"), each.info.copy()) for each in ImageSequence.Iterator(image)]
    return (
        [np.asarray(each) for each, _ in shown],
        [info.get("duration") for _, info in shown],
        loop,
    )


def write_png(path, samples):
    Path(path).write_bytes(imagecodecs.png_encode(samples))


def read_png(path):
    return imagecodecs.png_decode(Path(path).read_bytes())


def png_chunk(name, body):
    return struct.pack(">I4s", len(body), name) + body + zlib.crc32(name + body).to_bytes(4)


def raw_png(size, depth, colour_type, rows, extra=b""):
    header = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, depth, colour_type, 0, 0, 0))
    data = png_chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + data + png_chunk(b"IEND", b"")


def fill(count, size=(32, 24), suffix="png"):
    for index in range(count):
        Image.fromarray(noise(size[1], size[0], 3, seed=index)).save(f"in/{index:03}.{suffix}")


def tree(folder):
    """Return every file under a folder, hidden ones included, with its bytes."""
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def pictures(folder):
    """Return the same without a job's records."""
    return {
        name: data
        for name, data in tree(folder).items()
        if not name.endswith(("-record", ".journal"))
    }


def python(*arguments, **options):
    """Start Python with this imgops and these tests, wherever the working directory is."""
    path = [
        str(Path(imgops.__file__).parents[1]),
        str(ROOT),
        *os.environ.get("PYTHONPATH", "").split(os.pathsep),
    ]
    defaults = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, path))}
    return subprocess.Popen([sys.executable, *arguments], env=environment, **defaults | options)


def finish(process, code=0, patience=300):
    try:
        output, errors = process.communicate(timeout=patience)
    finally:
        process.kill()
    assert process.returncode == code, errors
    assert "Traceback" not in (errors or ""), errors
    return output, errors


def press_ctrl_c(process):
    """It reaches the workers too. The process must have been started with OWN_TERMINAL."""
    if system.IS_WINDOWS:  # only a process on the same console can send it
        program = f"""
from ctypes import windll
console = windll.kernel32
console.FreeConsole()
assert console.AttachConsole({process.pid}) and console.SetConsoleCtrlHandler(None, True)
assert console.GenerateConsoleCtrlEvent(0, 0)
"""
        finish(python("-c", program))
    else:
        os.killpg(process.pid, signal.SIGINT)


def kill(process):
    os.kill(process.pid, system.KILL)


def native(text):
    """Spell the paths in a message as this system does."""
    return text.replace("/", os.sep)


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
