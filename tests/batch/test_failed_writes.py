"""Whenever a write fails, the result is whole, or the job fails and the old file is intact."""

import errno
import io
import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile

from imgops import batch
from imgops.batch._formats.tiff import reader
from imgops.batch._jobs import staging
from tests.batch.specimens import encoded
from tests.batch.support import fill, finish, needs_avif, noise, photo, python, tree
from tests.support.marks import needs_linux, needs_size_limit

STEPS = [batch.Flip("vertical")]
TIFFS = {"plain": {}, "deflate": {"compression": "zlib"}, "imagej": {"imagej": True}}
KINDS = [
    *("jpg", "png", "webp", "heic", "gif", "bmp", pytest.param("avif", marks=needs_avif)),
    *(f"{way}.{kind}.tif" for way in ("held", "streamed") for kind in TIFFS),
]


@pytest.fixture(params=KINDS)
def source(request, monkeypatch):
    path = Path("in", f"a.{request.param}")
    if path.suffix != ".tif":
        path.write_bytes(batch.convert(encoded(photo((96, 64)), "PNG"), format=path.suffix).data)
        return path
    way, kind, _ = request.param.split(".")
    if way == "streamed":
        monkeypatch.setattr(reader, "MOST_BYTES_HELD", 0)
    tifffile.imwrite(path, noise(7, 60, 71, dtype=np.uint16), **TIFFS[kind])
    return path


def offsets(rng, length):
    return [0, 1, length - 1, length - 8, *rng.integers(length, size=8).tolist()]


@contextmanager
def full_at(offset):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (offset, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def flaky(offset, failures):
    """A kind of file that takes the bytes before `offset`, and then fails so many times."""

    class Flaky(io.FileIO):
        left = failures

        def write(self, data):
            data, room = memoryview(data).cast("B"), offset - self.tell()
            if Flaky.left and room <= 0:
                Flaky.left -= 1
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            return super().write(data[:room] if Flaky.left else data)

    return Flaky


@contextmanager
def full_for_a_moment_at(offset):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            staging, "_CheckedFile", type("File", (staging._CheckedFile, flaky(offset, 1)), {})
        )
        yield


@pytest.mark.parametrize(
    "fault", [pytest.param(full_at, marks=needs_size_limit), full_for_a_moment_at]
)
@pytest.mark.parametrize("in_place", [False, True])
def test_a_file(source, rng, fault, in_place):
    original = source.read_bytes()
    whole = batch.convert(original, STEPS).data
    options = {"in_place": True} if in_place else {"existing": "overwrite"}
    target = source if in_place else Path("out", source.name)
    target.parent.mkdir(exist_ok=True)
    for offset in [*offsets(rng, len(whole)), len(whole)]:
        target.write_bytes(original)
        with fault(offset):
            (result,) = batch.run(source, None if in_place else "out", STEPS, **options)
        assert result.status == ("failed" if offset < len(whole) else "written"), offset
        assert "cannot write" in (result.error or "cannot write")
        assert tree(target.parent) == {source.name: original if result.error else whole}


@pytest.mark.parametrize("failures", [1, 10**9])
@pytest.mark.parametrize("is_buffered", [False, True])
def test_standard_output(source, rng, monkeypatch, failures, is_buffered):
    whole = batch.convert(source.read_bytes(), STEPS).data
    for offset in [*offsets(rng, len(whole))[:6], len(whole)]:
        with flaky(offset, failures)("piped", "w") as raw:
            stream = io.TextIOWrapper(io.BufferedWriter(raw) if is_buffered else raw)
            monkeypatch.setattr(sys, "stdout", stream)
            if offset < len(whole):
                with pytest.raises(OSError, match="cannot write to standard output"):
                    batch.run(source, None, STEPS, to="-")
            else:
                batch.run(source, None, STEPS, to="-")
                assert Path("piped").read_bytes() == whole
            with suppress(OSError):
                stream.close()


@needs_linux
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("arguments", ["--to -", "-o out --json", "-o out --dry-run"])
def test_the_command_fails_when_its_standard_output_is_full(monkeypatch, arguments, unbuffered):
    fill(1)
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with Path("/dev/full").open("wb") as full:
        job = python(
            "-m", "imgops", "in/000.png", "--rotate", "90", *arguments.split(), stdout=full
        )
        assert "cannot write to standard output: No space" in finish(job, code=1)[1]


def test_a_write_that_a_library_overlooks_still_fails(monkeypatch):
    with full_for_a_moment_at(0), pytest.raises(OSError, match="No space"):  # noqa: SIM117
        with staging.Stage().opened(Path("in/a.png")) as file:
            with suppress(OSError):
                file.write(bytes(10**6))
            file.write(b"the rest")
    assert not tree("in")
