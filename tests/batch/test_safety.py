"""Nothing is lost or half-written, whatever goes wrong."""

import os
import signal
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from imgops._core import system
from tests.batch.support import (
    KILLED,
    fill,
    finish,
    load,
    noise,
    photo,
    pictures,
    pixels,
    python,
    raw_png,
    tree,
)
from tests.support.marks import needs_links, needs_posix, needs_size_limit

MODES = {"folder": ["-o", "out", "--overwrite"], "in place": ["--in-place"]}

# Halves each picture, and sends itself a signal while the fourth is written but not yet renamed.
SIGNALLED = """
import argparse, itertools, os, pathlib, signal, sys
from imgops import batch

stop, renames, rename = sys.argv.pop(1), itertools.count(), pathlib.Path.replace

def signal_then_rename(staged, target):
    if target.suffix == ".png" and next(renames) == 3:
        exec(stop)
    rename(staged, target)

pathlib.Path.replace = signal_then_rename
sys.exit(batch.run_command(argparse.ArgumentParser(), lambda _: [batch.Resize("50%")]))
"""

# Root may write anywhere, so it becomes nobody, once a first run has imported all that is needed.
UNPRIVILEGED = """
import os, sys
from imgops.batch.command import main

main([sys.argv[1], "-o", "warm", "--median", "3", "-q"])
if os.getuid() == 0:
    os.setuid(65534)
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "gif", "bmp", "tif"])
def test_a_file_cut_in_half_is_named_and_the_rest_are_done(command, suffix):
    fill(3, size=(64, 64), suffix=suffix)
    victim = Path(f"in/001.{suffix}")
    victim.write_bytes(victim.read_bytes()[: victim.stat().st_size // 2])
    assert f"error: {victim}: damaged" in command("--resize 10%", code=1).err
    assert tree("out").keys() == {f"000.{suffix}", f"002.{suffix}"}


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"metadata": None}, {"compression": 8}])
def test_a_stack_cut_in_half_does_not_pass_for_a_shorter_one(command, options):
    tifffile.imwrite("whole.tif", noise(6, 32, 32), **options)
    data = Path("whole.tif").read_bytes()
    Path("in/a.tif").write_bytes(data[: len(data) // 2])
    assert "damaged" in command("--median 3", code=1).err


@pytest.mark.parametrize(("tag", "value"), [("ImageWidth", 0), ("PhotometricInterpretation", 2)])
def test_a_tiff_whose_tags_make_no_picture_is_called_damaged(command, tag, value):
    tifffile.imwrite("in/a.tif", noise(8, 8), metadata=None)
    with tifffile.TiffFile("in/a.tif", mode="r+b") as tiff:
        tiff.pages.first.tags[tag].overwrite(value)
    assert "damaged" in command("--median 3", code=1).err


@needs_size_limit
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("mode", MODES)
def test_a_write_that_runs_out_of_room_leaves_the_old_file(command, mode, suffix):
    import resource

    fill(2, size=(64, 64), suffix=suffix)
    command("--median 3")
    before = tree(".")
    process = python(
        *("-B", "-m", "imgops", "in", "--upsample", "2", *MODES[mode]),
        # No less: LLVM's OpenMP makes a file of this size when it starts.
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
    )
    assert finish(process, code=1)[1].count("File too large") == 2
    assert tree(".") == before


@needs_posix("permissions")
@pytest.mark.parametrize(
    ("folder_mode", "file_mode", "arguments", "message"),
    [
        (0o555, 0o666, ["--in-place"], "Permission denied"),
        (0o555, 0o666, ["-o", "in/new"], "Permission denied"),
        (0o777, 0o444, ["--in-place"], "read-only"),
        (0o777, 0o000, ["-o", "in/new"], "Permission denied"),
        (0o333, 0o666, ["-o", "in/new"], "Permission denied"),
    ],
)
def test_missing_permissions_are_named(monkeypatch, folder_mode, file_mode, arguments, message):
    with tempfile.TemporaryDirectory() as shared:  # pytest's folders are closed to other users
        monkeypatch.chdir(shared)
        Path().chmod(0o777)
        Path("in").mkdir()
        fill(1)
        before = tree("in")
        Path("in/000.png").chmod(file_mode)
        Path("in").chmod(folder_mode)
        process = python("-c", UNPRIVILEGED, "in", "--median", "3", *arguments)
        assert message in finish(process, code=1)[1]
        Path("in").chmod(0o777)
        Path("in/000.png").chmod(0o666)
        assert tree("in") == before


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, system.HANG_UP, None])
@pytest.mark.parametrize("mode", MODES)
def test_a_stopped_job_leaves_only_whole_files(command, mode, number):
    fill(12)
    command("--resize 50%", files="in -o expected")
    old, new = tree("in"), tree("expected")
    is_killed = number is None
    stop = f"os.kill(os.getpid(), {system.KILL})" if is_killed else f"signal.raise_signal({number})"
    finish(python("-c", SIGNALLED, stop, "in", *MODES[mode]), KILLED if is_killed else 130)

    found = pictures("out" if mode == "folder" else "in")
    visible = {name: data for name, data in found.items() if not name.startswith(".")}
    assert (visible != found) == is_killed
    done = 3 if is_killed else 4  # a gentler signal waits for the rename, and for its report
    assert sum(data == new[name] for name, data in visible.items()) == done
    assert all(data in (old[name], new[name]) for name, data in visible.items())
    if mode == "folder":
        assert f"{12 - done} written, {done} skipped" in command("--resize 50% --skip-existing").err
        assert tree("out") == new
    else:
        assert visible.keys() == old.keys()


@needs_links
def test_in_place_keeps_permissions_and_links_and_changes_each_file_once(command):
    Image.new("L", (4, 4), 200).save("in/a.png")
    Path("in/a.png").chmod(0o640)
    Path("in/link.png").symlink_to("a.png")
    os.utime("in/a.png", (1, 1))
    command("--multiply 0.5", files="in in/a.png --in-place")
    assert (pixels("in/a.png") == 100).all()
    assert Path("in/link.png").is_symlink()
    assert Path("in/a.png").stat().st_mode & 0o777 == 0o640
    assert Path("in/a.png").stat().st_mtime > 1


@pytest.mark.parametrize("side", [23_000, 2_000_000])
@pytest.mark.parametrize("depth", [8, 16])
def test_a_huge_file_is_refused_from_its_header(command, side, depth):
    Path("in/a.png").write_bytes(raw_png((side, side), depth, 2, [b"no pixels follow"]))
    assert "more than 500,000,000 pixels" in command("--median 3", code=1).err


@pytest.mark.parametrize("suffix", ["gif", "png", "webp", "tif"])
def test_the_limit_counts_all_frames(command, suffix):
    first, *rest = (Image.fromarray(frame) for frame in noise(3, 10, 10, 3))
    first.save(f"in/a.{suffix}", save_all=True, append_images=rest, duration=50)
    assert "more than 299 pixels" in command("--median 3 --max-pixels 299", code=1).err
    command("--median 3 --max-pixels 300")


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("--resize 9999999%", "the result would have more than"),
        ("--upsample 10000", "the result would have more than"),
        ("--resize 16384x1! --format webp", "at most 16383"),
    ],
)
def test_a_result_that_is_too_large_is_refused(command, step, message):
    photo((8, 8)).save("in/a.png")
    assert message in command(step, code=1).err


def test_a_200_megapixel_photo_goes_through(command):
    Image.new("L", (16320, 12288), 77).save("in/a.jpg")
    limit = Image.MAX_IMAGE_PIXELS
    command("--resize 1020x --full-decode")
    assert load("out/a.jpg").size == (1020, 768)
    assert np.ptp(pixels("out/a.jpg")) == 0
    assert limit == Image.MAX_IMAGE_PIXELS
