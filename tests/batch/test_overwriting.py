"""What a job may replace, and how it gets on with other jobs and with its own process."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import imgops
from imgops import batch
from tests.batch.support import (
    ROOT,
    fill,
    finish,
    noise,
    pictures,
    pixels,
    python,
    raw_png,
    tree,
    write_png,
)
from tests.support.marks import needs_fork, needs_links

# Sends itself a signal just after the fourth file has been replaced.
SIGNALLED = """
import itertools, pathlib, signal, sys
from imgops.batch.command import main

number, renames, rename = int(sys.argv.pop(1)), itertools.count(), pathlib.Path.replace

def rename_then_signal(staged, target):
    rename(staged, target)
    if target.suffix == ".png" and next(renames) == 3:
        signal.raise_signal(number)

pathlib.Path.replace = rename_then_signal
sys.exit(main())
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_job_lists_exactly_the_files_that_it_changed(number):
    fill(12)
    before = tree("in")
    arguments = ["in", "--in-place", "--multiply", "2", "--json"]
    output, _ = finish(python("-c", SIGNALLED, str(int(number)), *arguments), code=130)
    listed = {Path(json.loads(line)["source"]).name for line in output.splitlines()}
    assert listed == {name for name, data in pictures("in").items() if data != before.get(name)}
    assert len(listed) == 4


@needs_links
@pytest.mark.parametrize("exists", [False, True])
def test_two_outputs_joined_by_a_link_stop_the_job(command, exists):
    for folder in ("in/a", "in/b", "out/a" if exists else "out"):
        Path(folder).mkdir(parents=True)
    for folder in "ab":
        Image.new("L", (4, 4)).save(f"in/{folder}/x.png")
    Path("out/b").symlink_to("a")
    assert "would be the same file" in command("--median 3 -r --overwrite", code=2).err
    assert not tree("out")


def test_two_recipes_for_one_folder_stop_the_job():
    fill(1)
    with pytest.raises(ValueError, match="same file"):
        batch.run("in", "out", {"a": [], "./a": [batch.Resize("50%")]}, existing="overwrite")


@pytest.mark.parametrize(
    ("mask", "files"), [("out/000.png", "in -o out --overwrite"), ("in/000.png", "in --in-place")]
)
def test_a_mask_is_never_replaced(command, mask, files):
    fill(2)
    command("--multiply 0.5")
    before = tree(".")
    assert "the steps use it" in command(f"--multiply {mask}", files=files, code=2).err
    script = python(ROOT / "scripts/batch_multiply.py", *files.split(), "--flat", mask)
    assert "the steps use it" in finish(script, code=2)[1]
    assert tree(".") == before


def test_the_pixel_limit_covers_a_mask(command):
    fill(1)
    Path("mask.png").write_bytes(raw_png((12000, 12000), 8, 0, [b"no pixels follow"]))
    assert "more than 1,000 pixels" in command("--multiply mask.png --max-pixels 1000", code=2).err
    arguments = ["in", "-o", "out", "--mask", "mask.png", "--max-pixels", "1000"]
    script = python(ROOT / "scripts/batch_multiply.py", *arguments)
    assert "more than 1,000 pixels" in finish(script, code=2)[1]


def test_a_job_leaves_the_files_that_another_has_staged(monkeypatch):
    fill(2)
    rename, others = Path.replace, []

    def let_another_job_finish_first(staged, target):
        monkeypatch.setattr(Path, "replace", rename)
        others.append(python("-m", "imgops", *["in", "-o", "out", "--median", "3", "--overwrite"]))
        finish(others[0])
        rename(staged, target)

    monkeypatch.setattr(Path, "replace", let_another_job_finish_first)
    results = batch.run("in", "out", [batch.Multiply(0.5)], existing="overwrite")
    assert others
    assert [result.error for result in results] == [None, None]
    assert tree("out").keys() == {"000.png", "001.png"}


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_branches_cannot_affect_each_other(dtype):
    write_png("in/a.png", samples := noise(8, 8, dtype=dtype))

    def paste_logo(picture):
        if isinstance(picture, Image.Image):
            picture.paste(0, (0, 0, 4, 4))
        else:
            picture[:4, :4] = 0
        return picture

    batch.run("in", "out", {"a": [batch.Resize("99x"), paste_logo], "b": [batch.Multiply(1)]})
    assert not pixels("out/a/a.png")[:4, :4].any()
    np.testing.assert_array_equal(pixels("out/b/a.png"), samples)


def test_no_setting_of_the_process_changes(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    for suffix in ("png", "jpg", "gif", "webp", "bmp", "tif"):
        fill(2, suffix=suffix)
    threads, seen = imgops.get_num_threads(), set()

    def look():
        seen.add((Image.MAX_IMAGE_PIXELS, imgops.get_num_threads()))

    def step(picture):
        outsider = threading.Thread(target=look)
        outsider.start()
        outsider.join()
        return picture

    assert {result.error for result in batch.run("in", "out", [step], jobs=2)} == {None}
    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(batch.read, sorted(Path("in").iterdir()) * 10):
            look()
    assert seen == {(100, threads)}


@needs_fork
def test_without_openmp_there_is_still_a_worker_for_each_cpu():
    fill(3)
    program = (
        "import os, threading; from imgops import batch\n"
        "if not os.fork():\n"  # a forked child's kernels have one thread too
        "    meet = threading.Barrier(3, timeout=20)\n"
        "    print(*{r.status for r in batch.run('in', 'out', [lambda p: (meet.wait(), p)[1]])})\n"
        "else: os.wait()"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "IMGOPS_NUM_THREADS", "3")
        assert finish(python("-c", program))[0].split() == ["written"]
