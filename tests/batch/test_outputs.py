"""Widths, formats, names, one file, pipes, updates and the encoders' controls."""

import io
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps, JpegImagePlugin

from imgops import batch
from imgops.batch._formats.jpeg import decoding
from tests.batch.support import (
    KILLED,
    OWN_TERMINAL,
    fill,
    finish,
    frames,
    kill,
    load,
    native,
    needs_avif,
    noise,
    photo,
    pictures,
    pixels,
    press_ctrl_c,
    python,
    tree,
    wait_until,
    write_png,
)


def test_widths_and_formats_share_one_reduced_decode(command, monkeypatch):
    decoded, decode = [], decoding.decode
    monkeypatch.setattr(
        decoding, "decode", lambda *given: decoded.append(given[2:]) or decode(*given)
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    photo((2400, 1600)).save("in/a.jpg", exif=exif)
    lines = command("--widths 100,50 --sharpen 0.6 --format png,jpeg --json").out.splitlines()
    assert decoded == [(8,)]
    names = ["a-50.png", "a-50.jpg", "a-100.png", "a-100.jpg"]
    for line, name in zip(map(json.loads, lines), names, strict=True):
        path = Path("out", name)
        assert (line["output"], line["bytes"]) == (str(path), path.stat().st_size)
        assert (
            (line["width"], line["height"])
            == load(path).size
            == (line["width"], line["width"] * 1.5)
        )
    command("--resize 100x --sharpen 0.6 --to alone.png", files="in/a.jpg")
    np.testing.assert_array_equal(pixels("out/a-100.png"), pixels("alone.png"))


@pytest.mark.parametrize(
    "suffix",
    ["jpg", "png", "tif", "webp", "gif", "bmp", "heic", pytest.param("avif", marks=needs_avif)],
)
def test_widths_never_enlarge_and_names_are_known_before_the_work(command, suffix):
    photo((60, 40)).save("a.png")
    command(f"--to in/a.{suffix}", files="a.png")
    arguments = "--rotate 90 --widths 20,40,80,160 --name {width}/{stem}_{height}.{ext}"
    names = [f"20/a_30.{suffix}", f"40/a_60.{suffix}"]
    assert command(f"{arguments} --dry-run").out.split()[2::3] == [
        native(f"out/{name}") for name in names
    ]
    command(arguments)
    assert sorted(tree("out")) == names


def test_a_size_behind_a_long_header(command):
    photo((60, 40)).save("in/a.jpg", icc_profile=bytes(400_000))
    command("--widths 80")
    assert tree("out").keys() == {"a-60.jpg"}


def test_braces_in_a_files_own_name_stay_text(command):
    photo((8, 8)).save("in/{width}{0}{.png")
    command("--widths 4 --name {{{stem}}}-{width}.{ext}")
    assert tree("out").keys() == {"{{width}{0}{}-4.png"}


def test_a_file_without_a_size_fails_alone(command):
    fill(1)
    Path("in/bad.png").write_bytes(b"\x89PNG")
    assert "bad.png: damaged" in command("--widths 8", code=1).err
    assert tree("out").keys() == {"000-8.png"}


def test_a_name_never_states_a_wrong_size():
    fill(1)
    halve = [lambda image: ImageOps.scale(image, 0.5)]
    (result,) = batch.run("in", "out", [*halve, batch.Widths([20])])
    assert "named for 20x15 pixels, but a custom step made it 16x12" in result.error and not tree(
        "out"
    )
    assert batch.run("in", "out", [*halve, batch.Widths([10])])[0].width == 10


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *(
            (f"in -o out --name {name}", "inside the output")
            for name in ("../{stem}.png", "/tmp/{stem}.png", "{stem}/", "a/../../b")
        ),
        *(
            (f"in -o out --name {name}", "unknown field")
            for name in ("{size}.png", "{stem.__class__}", "{}", "{stem!r}", "{width:9}")
        ),
        ("in -o out --name {stem", "lone brace"),
        ("in -o out --name same.png", "would both be written"),
        ("in -o out --widths 8,16 --name {stem}.{ext}", "{width}"),
        ("in -o out --format png,webp --name {stem}", "{ext}"),
        ("in -o out --format png,webp --name {stem}.png", "contradict"),
        ("in -o out --overlay missing.png", "--overlay: missing.png"),
        ("in -o out --overlay in/000.png --opacity 2", "error: --opacity must be"),
        ("in -o out --overlay in/000.png --overlay-at top", "--overlay-at must be"),
        ("in -o out --opacity 0.5 --rotate 90", "needs --overlay"),
        ("in -o out --overlay in/000.png --opacity 0.5 --opacity 1", "once for each"),
        ("in -o out --widths 800 --enlarge", "never enlarges"),
        ("in -o out --sharpen 0,6", "decimal point"),
        ("in -o out --gravity north --resize 9x", "needs --crop"),
        ("in -o out --resize 50% --fit crop", "a width and a height"),
        ("in -o out --crop 0x5", "a crop must"),
        ("in -o out --widths 8,x", "whole numbers"),
        ("in -o out --widths 8 --widths 4", "only once"),
        ("in -o out --median 3x3x3x3", "the window must be"),
        ("in/000.png in/001.png --to a.png", "one input"),
        ("in --to a.png", "one input"),
        ("in/000.png --to a.png --widths 8", "one file"),
        ("in/000.png --to a.png --format webp", "contradict"),
        ("in/000.png --to a", "suffix"),
        ("in/000.png --to in/000.png --overwrite", "would be replaced"),
        ("in/000.png --to a.png -o out", "exactly one of"),
        ("in/000.png --to - --json", "standard output"),
        ("- -o out --rotate 90", "needs --to"),
        ("in --in-place --widths 8", "in place"),
        ("in --in-place --frame 0", "contradict"),
        ("in --in-place --update --rotate 90", "contradict"),
        ("in -o out --update --overwrite --rotate 90", "--update and --overwrite contradict"),
        ("in -o out --overwrite --skip-existing --rotate 90", "not allowed"),
        ("in -o out --lossless --quality 80", "contradict"),
        ("in -o out --lossless --format jpeg", "applies only"),
        ("in -o out --progressive --format png", "applies only"),
        ("in -o out --colors 1", "from 2 to 256"),
        ("in -o out --frame -1", "from 0"),
    ],
)
def test_a_mistake_is_named_before_any_work(command, arguments, message):
    fill(2)
    before = tree(".")
    assert message in command(arguments, files="", code=2).err
    assert tree(".") == before


def test_one_file_and_a_folder_that_looks_like_one(command):
    fill(1)
    command("--to a.webp", files="in/000.png")
    assert load("a.webp").format == "WEBP"
    assert "exists" in command("--to a.webp", files="in/000.png", code=1).err
    assert "use --to to name one file" in command("--rotate 90", files="in -o b.png").err
    assert tree("b.png").keys() == {"000.png"}


def test_a_pipe():
    photo((40, 30)).save(source := io.BytesIO(), "PNG")
    for more, format in [([], "PNG"), (["--format", "webp"], "WEBP")]:
        process = python(
            "-m",
            "imgops",
            "-",
            "--to",
            "-",
            "--resize",
            "50%",
            *more,
            stdin=subprocess.PIPE,
            text=False,
        )
        result = load(io.BytesIO(process.communicate(source.getvalue())[0]))
        assert (result.format, result.size, process.returncode) == (format, (20, 15), 0)
    process = python("-m", "imgops", "-", "--to", "-", stdin=subprocess.PIPE, text=False)
    assert (process.communicate(b"nonsense")[0], process.returncode, tree(".")) == (b"", 1, {})


def test_update_redoes_only_what_is_missing_or_older(command):
    fill(3)
    command("--widths 8,16 --update")
    Path("out/001-8.png").unlink()
    for name in ("out/002-8.png", "out/002-16.png"):
        os.utime(name, (0, 0))
    for expected in (["001-8.png", "002-16.png", "002-8.png"], []):
        lines = map(json.loads, command("--widths 8,16 --update --json").out.splitlines())
        assert (
            sorted(Path(line["output"]).name for line in lines if line["status"] == "written")
            == expected
        )


@pytest.mark.parametrize(("stop", "code"), [(press_ctrl_c, 130), (kill, KILLED)])
def test_the_next_run_completes_an_interrupted_set(command, stop, code):
    fill(30, (500, 400))
    arguments = "--widths 400,200 --format png,webp --update"
    process = python("-m", "imgops", "in", "-o", "out", *arguments.split(), **OWN_TERMINAL)
    wait_until(lambda: any(Path("out").glob("*.png")))
    stop(process)
    finish(process, code)
    command(arguments)
    command(arguments, files="in -o whole")
    assert pictures("out") == pictures("whole")


@pytest.mark.parametrize(("subsampling", "code"), [(420, 2), (422, 1), (444, 0)])
@pytest.mark.parametrize("quality", ["", "--quality 94", "--quality 100"])
def test_jpeg_controls(command, subsampling, code, quality):
    Image.fromarray(noise(400, 600, 3)).save("in/noise.jpg", quality=100, subsampling=0)
    command(f"--progressive --subsampling {subsampling} {quality}")
    result = load("out/noise.jpg")
    assert (result.info["progressive"], JpegImagePlugin.get_sampling(result)) == (1, code)


@pytest.mark.parametrize("format", ["heic", pytest.param("avif", marks=needs_avif)])
def test_subsampling_of_other_formats(format):
    stripes = np.zeros((64, 64, 3), "u1")
    stripes[:, ::2, 0] = stripes[:, 1::2, 2] = 255
    write_png("in/a.png", stripes)
    errors = []
    for subsampling in (444, 420):
        (result,) = batch.run("in", f"{subsampling}", [], format=format, subsampling=subsampling)
        errors.append(abs(np.asarray(batch.read(result.output), int) - stripes).mean())
    assert errors[0] < errors[1] / 4


def test_lossless(command):
    photo((40, 30)).save("in/a.jpg")
    command("--lossless --format webp,jpeg --quality 70")
    np.testing.assert_array_equal(pixels("out/a.webp"), pixels("in/a.jpg"))
    assert "without loss" in command("--lossless --overwrite", code=1).err


def test_depth_8_gives_steps_an_image():
    samples = noise(9, 12, 3, dtype="u2")
    write_png("in/a.png", samples)
    batch.run("in", "out", [ImageOps.mirror], depth=8)
    np.testing.assert_array_equal(pixels("out/a.png"), np.rint(samples[:, ::-1] / 257))


@pytest.mark.parametrize("format", ["png", "gif", "webp", "tiff", "bmp"])
@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA"])
def test_colors(command, format, mode):
    image = photo((60, 40)).convert(mode)
    if "A" in mode:
        image.paste(0, (0, 0, 9, 9))
    image.save("in/a.png")
    command(f"--colors 16 --format {format}")
    (path,) = Path("out").iterdir()
    assert 4 < len(load(path).convert("RGBA").getcolors()) <= 16
    assert abs(pixels(path, "RGB")[9:] - pixels("in/a.png", "RGB")[9:].astype(int)).mean() < 16


@pytest.mark.parametrize("suffix", ["gif", "png"])
def test_an_animation_in_few_colours_and_a_still_from_it(command, suffix):
    first, *others = (photo((30, 20)).rotate(angle) for angle in (0, 40, 80))
    first.save(f"in/a.{suffix}", save_all=True, append_images=others, duration=50)
    command("--colors 8")
    shown = np.array(frames(f"out/a.{suffix}")[0])
    assert len(shown) == 3 and len(np.unique(shown.reshape(-1, 4), axis=0)) <= 8
    command("--frame 1 --to still.png", files=f"in/a.{suffix}")
    np.testing.assert_array_equal(frames("still.png")[0], frames(f"in/a.{suffix}")[0][1:2])
    assert "the last is 2" in command("--frame 3 --overwrite", code=1).err


@pytest.mark.parametrize("kind", ["imagej", "ome"])
def test_a_plane_of_a_stack_does_not_claim_to_be_the_stack(command, kind):
    samples = noise(5, 8, 8, dtype="u2")
    tifffile.imwrite("in/a.tif", samples, metadata={"axes": "ZYX"}, **{kind: True})
    assert "notice" not in command("--frame 3").err
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), samples[3], strict=True)


@pytest.mark.parametrize("colours", [2, 3, 4, 8, 16, 256])
def test_few_colours_leave_the_clear_clear_and_the_opaque_opaque(command, colours):
    alpha = np.broadcast_to(np.linspace(-100, 800, 300).clip(0, 255).astype("u1"), (200, 300))
    Image.fromarray(np.dstack([photo((300, 200)), alpha])).save("in/a.png")
    command(f"--colors {colours}")
    result = pixels("out/a.png", "RGBA")
    assert len(np.unique(result.reshape(-1, 4), axis=0)) <= colours
    assert (result[alpha == 0, 3] == 0).all() and (result[alpha == 255, 3] == 255).all()
    assert abs(result[..., 3] - alpha.astype(int)).max() <= (10 if colours == 256 else 128)


def test_few_colours_survive_a_quality(command):
    photo((60, 40)).save("in/a.png")
    command("--colors 4 --quality 70 --format webp,jpeg")
    assert len(load("out/a.webp").getcolors()) <= 4


def test_few_colours_of_floats_are_scaled_or_refused(command):
    tifffile.imwrite("in/a.tif", np.array([[0, 0.2, 1]], "f4"))
    assert "1 as white" in command("--colors 4").err
    assert pixels("out/a.tif").tolist() == [[0, 51, 255]]
    tifffile.imwrite("in/a.tif", np.array([[30, 1920]], "f4"))
    before = tree("in")
    assert "leave out --colors" in command("--colors 4 --in-place", files="in", code=1).err
    assert tree("in") == before


@pytest.mark.parametrize("option", ["--depth 8", "--colors 16"])
def test_imagejs_display_range_goes_with_the_depth(command, option):
    metadata = {"axes": "ZYX", "min": 0, "max": 4095, "spacing": 3}
    tifffile.imwrite("in/a.tif", noise(2, 8, 8, dtype="u2"), imagej=True, metadata=metadata)
    assert "display range" in command(option).err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert metadata.keys() & tiff.imagej_metadata.keys() == {"spacing"}


def test_a_page_is_named_for_its_own_size(command):
    photo((90, 60)).save("in/a.tif", save_all=True, append_images=[photo((50, 70))])
    command("--frame 1 --widths 30,70 --format png")
    assert sorted(tree("out")) == ["a-30.png", "a-50.png"]


def test_a_source_without_a_size_is_not_reported_as_its_own_output():
    Path("in/a.jpg").touch()
    (result,) = batch.run("in", "out", [batch.Widths([30, 60])], format="webp")
    assert (result.status, result.output) == ("failed", Path("out/a-0.webp"))


def test_a_name_that_asks_for_a_format_needs_no_notice(command):
    fill(1)
    assert "notice" not in command("--name {stem}.tif").err
