"""Steps, finding files, reports and exit codes."""

import ctypes
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter

import imgops
from imgops._core import system
from imgops.batch._formats import Format
from tests.batch.support import (
    fill,
    finish,
    load,
    native,
    noise,
    photo,
    pixels,
    python,
    read_png,
    tree,
    write_png,
)
from tests.support.marks import needs_links, needs_posix

NOT_FOUND = ctypes.FormatError(2).rstrip(".") if system.IS_WINDOWS else "No such file"


def test_steps_run_in_the_order_given(command):
    photo((80, 60)).save("in/a.png")
    command("--median 5 --resize 50% --max 3 --multiply 2 --min 3 --upsample 2")
    image = load("in/a.png").filter(ImageFilter.MedianFilter(5))
    image = imgops.resize(image, (40, 30), "lanczos", like_pillow=False)
    image = image.filter(ImageFilter.MaxFilter(3))
    image = image.point(lambda value: min(255, 2 * value)).filter(ImageFilter.MinFilter(3))
    np.testing.assert_array_equal(pixels("out/a.png"), np.asarray(image).repeat(2, 0).repeat(2, 1))


def test_hot_pixels_and_footprints(command):
    samples = np.full((5, 5), 100, np.uint16)
    samples[2, 2], samples[0, 4] = 60000, 103
    write_png("in/a.png", samples)
    command("--hot-pixels 50")
    np.testing.assert_array_equal(read_png("out/a.png"), np.where(samples > 999, 100, samples))
    command("--max 3 --footprint cross --overwrite")
    assert (read_png("out/a.png") == 60000).sum() == 5


@pytest.mark.parametrize("dtype", ["u1", "u2"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_blur_and_sharpen_at_every_depth(command, dtype, channels):
    samples, alpha = noise(20, 30, channels, dtype=dtype).squeeze(), channels % 2 == 0
    write_png("in/a.png", samples)
    command("--blur 1.5 --sharpen 2,0.5 --sharpen 0.7")
    expected = imgops.sharpen(
        imgops.gaussian_filter(samples, 1.5, alpha=alpha), 2, 0.5, alpha=alpha
    )
    np.testing.assert_array_equal(read_png("out/a.png"), imgops.sharpen(expected, 0.7, alpha=alpha))
    command("--blur 2 --linear --overwrite")
    expected = imgops.gaussian_filter(samples, 2, alpha=alpha, linear=True)
    np.testing.assert_array_equal(read_png("out/a.png"), expected)


@pytest.mark.parametrize(
    "step",
    ["--blur=-1", "--blur=nan", "--blur=251", "--sharpen=1,", "--sharpen=1,2,3", "--sharpen=1,inf"],
)
def test_a_bad_blur_is_refused_before_any_work(command, step):
    fill(1)
    assert step.partition("=")[0] + ": " in command(step, code=2).err
    assert not Path("out").exists()


def test_a_mask_must_match_the_size_at_its_step(command):
    fill(1)
    Image.new("L", (16, 12), 255).save("mask.png")
    assert "32x24 picture by a 16x12" in command("--multiply mask.png", code=1).err
    command("--resize 50% --multiply mask.png")


def test_the_output_mirrors_the_input_and_passes_over_other_files(command):
    Path("in/sub/.cache").mkdir(parents=True)
    pictures = ["IMG.JPG", "100% é %d.png", "-dash.png", "sub/a.b.webp", "x" * 251 + ".png"]
    for name in [*pictures, "sub/.cache/hidden.png"]:
        photo((8, 8)).save(f"in/{name}")
    for name in (".DS_Store", "._IMG.JPG", "Thumbs.db", "notes.txt"):
        Path("in", name).write_text("not a picture")
    command("--median 3")
    assert len(tree("out")) == 4
    command("--median 3 -r --skip-existing")
    assert tree("out").keys() == set(pictures)


def test_inputs_may_stand_anywhere_and_start_with_a_dash(command):
    for name in ("a.png", "b.png", "-c.png"):
        photo((8, 8)).save(name)
    command("--median 3 b.png ./a.png -- -c.png", files="a.png -o out")
    assert tree("out").keys() == {"a.png", "b.png", "-c.png"}


def test_a_misnamed_file_is_read_by_its_contents(command):
    Image.new("RGBA", (8, 8), (9, 9, 9, 128)).save("in/a.jpg", "PNG")
    assert "a PNG file" in command("--median 3").err
    assert load("out/a.jpg").format == "JPEG"
    command("--median 3", files="in --in-place")
    assert load("in/a.jpg").mode == "RGBA"


def test_an_output_folder_inside_the_input_is_not_read(command):
    fill(2)
    for _ in range(2):
        command("--median 3 -r --overwrite", files=f"in -o {Path('in/out').absolute()}")
    assert tree("in/out").keys() == {"000.png", "001.png"}


@needs_links
def test_loops_of_links_end(command):
    fill(1)
    Path("in/again").symlink_to(".")
    Path("in/self.png").symlink_to("self.png")
    Path("in/link.png").symlink_to("000.png")
    os.mkfifo("in/pipe.png")
    errors = command("--median 3 -r", code=1).err
    assert "self.png: Too many levels" in errors
    assert "pipe.png: not a regular file" in errors
    assert tree("out").keys() == {"000.png", "link.png"}


def test_two_inputs_for_one_output_stop_the_job(command):
    for name in ("in/0.png", "in/a.png", "a.png"):
        photo((8, 8)).save(name)
    assert (
        native("in/a.png and a.png")
        in command("--format webp", files="in a.png -o out", code=2).err
    )
    assert not Path("out").exists()


def test_an_existing_output_fails_is_skipped_or_is_replaced(command):
    fill(2)
    Path("out").mkdir()
    Path("out/000.png").write_text("old")
    assert "1 written, 1 failed" in command("--median 3", code=1).err
    assert "2 skipped" in command("--median 3 --skip-existing").err
    assert Path("out/000.png").read_text() == "old"
    command("--median 3 --overwrite")
    assert load("out/000.png").size == (32, 24)


def test_a_dry_run_lists_and_writes_nothing(command):
    fill(1)
    assert command("--format webp --dry-run").out == native("in/000.png -> out/000.webp\n")
    assert not Path("out").exists()


def test_json_has_a_line_for_each_file_and_quiet_only_errors(command):
    fill(1)
    Path("in/empty.png").touch()
    captured = command("--median 3 --json --quiet", code=1)
    lines = sorted(map(json.loads, captured.out.splitlines()), key=lambda line: line["source"])
    length = Path("out/000.png").stat().st_size
    assert [list(line.values()) for line in lines] == [
        [native("in/000.png"), native("out/000.png"), "written", None, [], 32, 24, length],
        [
            native("in/empty.png"),
            native("out/empty.png"),
            "failed",
            "the file is empty",
            [],
            None,
            None,
            None,
        ],
    ]
    assert captured.err == native("error: in/empty.png: the file is empty\n")


@needs_posix("names with control characters")
def test_a_file_name_stays_text_in_reports(command):
    name = os.fsdecode(b"in/%s\x1b[2J\n\xff.png")
    Path(name).touch()
    captured = command("--median 3 --json", code=1)
    assert "in/%s\\x1b[2J\\n\\udcff.png: the file is empty" in captured.err
    assert json.loads(captured.out)["source"] == name


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "INPUT"),
        ("in --median 3", "-o DIR"),
        ("in -o out", "nothing to do"),
        ("missing -o out --median 3", "missing: no such file"),
        (". -o out --median 3", "no pictures"),
        ("in -o in/000.png --median 3", "is a file"),
        ("in -o in --median 3 --overwrite", "--in-place"),
        ("in -o out --in-place --median 3", "exactly one of --output, --to and --in-place"),
        ("in --in-place --format webp", "cannot change format"),
        ("in --in-place --median 3 --skip-existing", "every output exists"),
        ("in -o out --resize 800", "800x for a width"),
        ("in -o out --median 0", "--median"),
        ("in -o out --median 2002", "--median"),
        ("in -o out --min 4 --footprint disk", "--min"),
        ("in -o out --upsample 0", "--upsample"),
        ("in -o out --hot-pixels -1", "--hot-pixels"),
        ("in -o out --multiply nan", "finite"),
        ("in -o out --multiply 0,5", f"--multiply: 0,5: {NOT_FOUND}"),
        ("in -o out --format pdf", "format must be one of"),
        ("in -o out --format jpeg --quality 101", "quality"),
        ("in -o out --format jpeg --background mud", "background"),
        ("in -o out --median 3 -j 0", "jobs"),
        ("in -o out --median 3 --emboss", "unknown option --emboss"),
    ],
)
def test_wrong_usage_is_named_before_any_work(command, arguments, message):
    fill(1)
    before = tree(".")
    assert message in command(arguments, files="", code=2).err
    assert tree(".") == before


def test_an_empty_path_does_not_mean_the_current_folder(command):
    fill(1)
    assert "empty" in command("--median 3 -r --in-place", "", files="", code=2).err


def test_a_missing_extra_is_named(command, monkeypatch):
    Path("in/a.heic").write_bytes(b"\0\0\0\x18ftypheic\0\0\0\0mif1heic")
    monkeypatch.delitem(sys.modules, "imgops.batch._formats.heic", raising=False)
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    Format.codec.cache_clear()
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "imgops[heif]" in command("--median 3", code=1).err
    assert "imgops[dask]" in command("--median 3 --scheduler unused", code=2).err


def test_help_version_and_info(command):
    assert "examples:" in command("--help", files="").out
    assert command("--version", files="").out == f"imgops {version('imgops')}\n"
    assert f"isa: {imgops.info()['isa']}\n" in command("--info", files="").out


@needs_posix("terminals")
def test_a_terminal_shows_a_progress_bar():
    import pty
    import termios

    fill(2)
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    finish(python("-m", "imgops", "in", "-o", "out", "--median", "3", stderr=terminal))
    shown = b""
    while b"2 written" not in shown:
        shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"0/2" in shown
    assert b"file/s" in shown


def test_a_closed_pipe_ends_the_job_without_a_traceback():
    fill(2)
    reader, writer = os.pipe()
    os.close(reader)
    process = python("-m", "imgops", "in", "-o", "out", "--median", "3", "--json", stdout=writer)
    os.close(writer)
    assert "error" not in finish(process, code=1)[1]


def test_a_jpeg_job_imports_no_heavy_library():
    fill(1, suffix="jpg")
    program = (
        "import sys, imgops; assert 'imgops.batch' not in sys.modules\n"
        "from imgops.batch.command import main\n"
        "main('in -o out --resize 10%'.split()); print(*sys.modules)"
    )
    loaded = finish(python("-c", program))[0].split()
    assert not {"tifffile", "dask", "pillow_heif", "PIL.ImageCms"} & set(loaded)
