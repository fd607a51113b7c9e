"""What a job does when nobody tells it."""

import io
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

from imgops import batch
from imgops.batch._formats.tiff import reader
from tests.batch.specimens import encoded, segment
from tests.batch.support import (
    OWN_TERMINAL,
    fill,
    load,
    native,
    noise,
    photo,
    pixels,
    press_ctrl_c,
    python,
    tree,
    wait_until,
    write_png,
)


def test_a_file_that_would_lose_something_is_not_replaced(command):
    data = encoded(photo((16, 16)), "JPEG") + b"\0\0\0\x18ftypmp42 and a video"
    Path("in/a.jpg").write_bytes(data)
    errors = command("--median 3", files="in --in-place", code=1).err
    assert "video" in errors and "--allow-loss" in errors and tree("in") == {"a.jpg": data}
    assert "video" in command("--median 3 --allow-loss", files="in --in-place").err
    assert b"a video" not in Path("in/a.jpg").read_bytes()
    assert "only with --in-place" in command("--median 3 --allow-loss", code=2).err


def test_a_segment_that_imgops_does_not_know_is_never_lost_in_place():
    photo((16, 16)).save("in/a.jpg", extra=segment(0xE1, b"FLIR\0 temperatures"))
    batch.run("in", None, [batch.Median(3)], in_place=True)
    assert b"temperatures" in Path("in/a.jpg").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "output", "keeps"),
    [
        ("--in-place --median 3", "in", True),
        ("-o out --rotate 180 --flip vertical --crop 9x9", "out", True),
        ("-o out --rotate 180 --median 3", "out", False),
        ("--in-place --rotate 180 --quality 80", "in", False),
    ],
)
def test_a_jpeg_keeps_its_tables_in_place_and_when_pixels_only_move(
    command, arguments, output, keeps
):
    photo((32, 32)).save("in/a.jpg", quality=99)
    tables = load("in/a.jpg").quantization
    command(arguments, files="in")
    assert (load(f"{output}/a.jpg").quantization == tables) == keeps


def twelve_bits(row):
    samples = np.tile(np.uint16(row).repeat(16), (16, 1))
    tifffile.imwrite(file := io.BytesIO(), samples, bitspersample=12)
    return file.getvalue()


def shown(converted):
    return np.asarray(Image.open(io.BytesIO(converted.data)).convert("L"))[8, 8::16].tolist()


@pytest.mark.parametrize("steps", [[], [batch.Median(3)], [batch.Multiply(16)]])
@pytest.mark.parametrize(
    "options",
    [*({"format": each} for each in ("jpeg", "webp", "gif", "bmp")), {"depth": 8}, {"colors": 4}],
)
def test_the_white_of_12_bits_is_white_in_8(steps, options):
    result = batch.convert(twelve_bits([0, 2048, 4095]), steps, **options)
    assert shown(result) == pytest.approx([0, 128, 255], abs=1)


def test_12_bits_are_a_whole_mask_and_take_an_overlay_at_their_own_white(command):
    Path("mask.tif").write_bytes(twelve_bits([4095]))
    Image.new("L", (16, 16), 200).save("in/a.png")
    command("--multiply mask.tif")
    assert (pixels("out/a.png") == 200).all()
    marked = batch.convert(twelve_bits([0]), [batch.Overlay(Image.new("L", (16, 16), 255))])
    assert (tifffile.imread(io.BytesIO(marked.data)) == 4095).all()


def test_depth_is_reduced_last_or_before_a_users_function():
    write_png("in/a.png", ramp := np.arange(2184, dtype=np.uint16).reshape(1, -1))
    modes = []
    for steps in [], [lambda image: modes.append(image.mode) or image]:
        batch.run("in", "out", [batch.Multiply(30), *steps], depth=8, existing="overwrite")
        np.testing.assert_array_equal(pixels("out/a.png"), np.rint(ramp * 30.0 / 257))
    assert modes == ["L"]


@pytest.mark.parametrize(("dpi", "after"), [(72, 72), (96, 96), (300, 150)])
def test_a_resolution_that_stands_for_none_stays(command, dpi, after):
    photo((16, 16)).save("in/a.jpg", dpi=(dpi, dpi))
    assert "notice" not in command("--resize 50%").err
    assert load("out/a.jpg").info["dpi"] == (after, after)


def test_files_that_differ_only_in_suffix_are_both_written(command):
    for name in ("a.jpg", "a.png", "b.png"):
        photo((8, 8)).save(f"in/{name}")
    assert native("2 files, such as in/a.") in command("--format webp").err
    assert tree("out").keys() == {"a.jpg.webp", "a.png.webp", "b.webp"}
    command("--widths 4", files="in -o same")
    assert tree("same").keys() == {"a-4.jpg", "a-4.png", "b-4.png"}


def test_files_that_are_passed_over_are_counted_by_suffix(command):
    for name in ("a.CR2", "b.cr2", "c.jxl", "README", ".DS_Store"):
        Path("in", name).touch()
    assert "only 2 .cr2, 1 " in command("--median 3", code=2).err
    fill(1)
    assert command("--median 3").err.endswith("passed over 2 .cr2, 1 without a suffix, 1 .jxl\n")


def test_a_notice_that_many_files_share_is_told_once(command):
    for name in "abc":
        Image.new("RGBA", (8, 8)).save(f"in/{name}.png")
    notice, _ = command("--widths 2,4 --format jpeg -j 1").err.splitlines()
    assert notice.startswith(native("notice: 3 files, such as in/")) and "flattened" in notice


@pytest.mark.parametrize("option", ["--linear", "--filter box", "--fit cover", "--fit crop"])
def test_an_option_that_no_step_uses_gets_a_notice(command, option):
    fill(1)
    assert f"{option.split()[0]} has no effect" in command(f"--median 3 {option}").err
    assert "notice" not in command(f"--resize 9x9 {option} --overwrite").err


def test_the_limit_on_a_stack_that_streams_is_on_what_is_held(command, monkeypatch):
    monkeypatch.setattr(reader, "MOST_BYTES_HELD", 0)
    tifffile.imwrite("in/a.tif", noise(50, 100, 100, dtype=np.uint16))
    command("--upsample 2 --max-pixels 100000")
    for holding in ("--colors 4", "--format heic", "--upsample 4"):
        assert "more than" in command(f"{holding} --max-pixels 100000 --overwrite", code=1).err
    with pytest.raises(batch.TooLargeError):
        batch.convert(Path("in/a.tif").read_bytes(), max_pixels=100_000)


def test_ctrl_c_stops_a_stream_between_its_pages():
    tifffile.imwrite(
        "in/a.tif", np.broadcast_to(noise(128, 128, dtype=np.uint16), (4000, 128, 128))
    )
    job = python("-m", "imgops", "in", "-o", "out", "--median", "15", **OWN_TERMINAL)
    wait_until(lambda: any(Path("out").glob(".*.part")))
    with next(Path("out").glob(".*.part")).open("rb") as part:
        press_ctrl_c(job)
        assert job.wait(300) == 130
        assert part.seek(0, io.SEEK_END) < Path("in/a.tif").stat().st_size / 2
    job.communicate()


def peak_of(call):
    tracemalloc.start()
    try:
        return call(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("gravity", ["center", "northwest", "southeast"])
@pytest.mark.parametrize("shape", [(3, 500), (500, 3)])
def test_a_thin_picture_is_cropped_without_a_huge_one_in_between(shape, gravity):
    thin = noise(*shape, dtype=np.uint16)
    expected = batch.Crop("60x60", gravity=gravity)(batch.Resize("60x60^")(thin))
    step = batch.Resize("60x60", fit="crop", gravity=gravity)
    result, peak = peak_of(lambda: step(thin))
    np.testing.assert_allclose(result, expected.astype(int), atol=1)
    assert peak < 200_000
    write_png("a.png", thin)
    assert batch.convert(Path("a.png").read_bytes(), [step], max_pixels=3600).width == 60


def test_a_large_overlay_is_never_all_in_floats():
    mark, below = np.ones((2000, 2000, 4), np.uint16), np.ones((2000, 2000, 3), np.uint16)
    assert peak_of(lambda: batch.Overlay(mark)(below))[1] < 2 * below.nbytes


def test_an_opaque_overlay_covers_even_nan():
    below = np.float32([[np.nan, -np.inf, 1e30, np.nan]])
    mark = Image.fromarray(np.uint8([[[51, 255]] * 3 + [[51, 0]]]))
    np.testing.assert_array_equal(batch.Overlay(mark)(below), np.float32([[0.2] * 3 + [np.nan]]))


def test_an_overlay_is_refused_on_inks_that_come_one_at_a_time():
    tifffile.imwrite(file := io.BytesIO(), noise(4, 4, 4, dtype=np.uint16), photometric="separated")
    with pytest.raises(batch.UnsupportedError, match="overlay"):
        batch.convert(file.getvalue(), [batch.Overlay(Image.new("RGB", (2, 2), "white"))])


@pytest.mark.parametrize("format", ["png", "tiff", "heic", "jpeg"])
@pytest.mark.parametrize("shape", [(1, 3), (3, 1), (1, 3, 3)])
@pytest.mark.parametrize(
    "step", [batch.Rotate(90), batch.Rotate(270), batch.Flip("vertical"), batch.Crop("1x1")]
)
def test_a_deep_picture_of_one_row_or_column_can_be_turned(step, shape, format):
    write_png("a.png", samples := noise(*shape, dtype=np.uint16))
    write_png("turned.png", np.array(step(samples).tolist(), np.uint16))
    result = batch.convert(Path("a.png").read_bytes(), [step], format=format)
    # An effort has it encoded again, and not copied.
    expected = batch.convert(Path("turned.png").read_bytes(), format=format, effort=5)
    assert result.data == expected.data


def test_deep_inks_can_be_reduced_to_eight_bits():
    inks = noise(4, 5, 4, dtype=np.uint16)
    tifffile.imwrite(file := io.BytesIO(), inks, photometric="separated")
    result = Image.open(io.BytesIO(batch.convert(file.getvalue(), depth=8).data))
    assert result.mode == "CMYK"
    np.testing.assert_array_equal(result, np.rint(inks / 257))


def test_a_position_in_a_private_tiff_tag_stays_only_in_place():
    tags = [(65000, "s", 0, "Latitude=48.85", True), (65001, "s", 0, "Gain=7", True)]
    tifffile.imwrite("in/a.tif", noise(8, 8), extratags=tags)
    batch.run("in", None, [batch.Median(3)], in_place=True)
    batch.run("in", "out", [batch.Median(3)])
    for folder, has_place in {"in": True, "out": False}.items():
        data = Path(folder, "a.tif").read_bytes()
        assert (b"48.85" in data, b"Gain=7" in data) == (has_place, True)


def test_a_lossy_heic_is_not_coded_again_in_place_for_its_metadata(command):
    Path("in/a.heic").write_bytes(
        data := batch.convert(encoded(photo((64, 64)), "PNG"), format="heic").data
    )
    assert "re-encoded" in command("--metadata none", files="in --in-place", code=1).err
    assert tree("in") == {"a.heic": data}


@pytest.mark.parametrize(("format", "white"), [("png", 4095), ("bmp", 255)])
def test_12_bit_data_with_0_as_white_is_inverted_within_its_range(format, white):
    file = io.BytesIO()
    options = {"bitspersample": 12, "photometric": "miniswhite", "metadata": {"axes": "YX"}}
    tifffile.imwrite(file, np.uint16([[0, 4095]]), **options)
    result = Image.open(io.BytesIO(batch.convert(file.getvalue(), format=format).data))
    assert np.asarray(result).tolist() == [[white, 0]]


def test_a_12_bit_colour_table_is_looked_up_by_the_values_as_they_are():
    table = np.zeros((3, 65536), np.uint16)
    table[0, 100] = 65535
    tifffile.imwrite(
        file := io.BytesIO(),
        np.uint16([[100, 4000]]),
        photometric="palette",
        colormap=table,
        extratags=[(281, "H", 1, 4095, True)],
    )
    result = Image.open(io.BytesIO(batch.convert(file.getvalue(), format="bmp").data))
    assert np.asarray(result.convert("RGB")).tolist() == [[[255, 0, 0], [0, 0, 0]]]
