"""A microscope's files are data, and their descriptions are made true of what is written."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.lib.stride_tricks import sliding_window_view

from imgops import batch
from imgops.batch._formats.tiff import reader
from imgops.batch._steps import stacks
from tests.batch.instruments import ome_xml, write_ome_set, write_scanimage
from tests.batch.support import noise, pixels, read_png

PLAIN = {"photometric": "minisblack", "metadata": None}


@pytest.fixture(params=["held", "streamed"], autouse=True)
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(reader, "MOST_BYTES_HELD", 0)
        monkeypatch.setattr(stacks, "SLAB_BYTES", 1)


def over(reduce, samples, axes):
    """Reduce a window of 3 along each axis."""
    axes = [axis % samples.ndim for axis in axes]
    padded = np.pad(samples, [(int(axis in axes),) * 2 for axis in range(samples.ndim)], "edge")
    windows = sliding_window_view(padded, [3] * len(axes), axes)
    return reduce(windows, axis=tuple(range(-len(axes), 0))).astype(samples.dtype)


def binned(samples, _):
    return samples.reshape(*samples.shape[:-2], 4, 2, 6, 2).mean((-3, -1)).astype(samples.dtype)


def top_hat(samples, _):
    return samples - over(np.max, over(np.min, samples, (-2, -1)), (-2, -1))


def enlarged(samples, _):
    return samples.repeat(2, -1).repeat(2, -2)


# Each step, its reference for planes of 8 by 12, and the size of a pixel that was 0.5 by 0.25.
STEPS = [
    ([], lambda a, _: a, (0.5, 0.25)),
    ([batch.Median(3)], lambda a, _: over(np.median, a, (-2, -1)), (0.5, 0.25)),
    ([batch.Max((3, 3, 3))], lambda a, depth: over(np.max, a, (depth, -2, -1)), (0.5, 0.25)),
    ([batch.TopHat(3)], top_hat, (0.5, 0.25)),
    ([batch.Multiply(2)], lambda a, _: a * 2, (0.5, 0.25)),
    ([batch.Bin(2)], binned, (1, 0.5)),
    ([batch.Upsample(2)], enlarged, (0.25, 0.125)),
    ([batch.Resize("200%", filter="nearest")], enlarged, (0.25, 0.125)),
    ([batch.Crop("5x4+2+1")], lambda a, _: a[..., 1:5, 2:7], (0.5, 0.25)),
    ([batch.Rotate(90)], lambda a, _: np.rot90(a, -1, (-2, -1)), (0.25, 0.5)),
    ([batch.Flip("horizontal")], lambda a, _: a[..., ::-1], (0.5, 0.25)),
    ([lambda picture: np.asarray(picture, "f4")], lambda a, _: a.astype("f4"), (0.5, 0.25)),
]


def write_any(kind, folder, rng):
    """Return the file to read, its samples and its axes."""
    dtype = np.dtype(rng.choice(["u1", "u2", "i2", "f4"]))
    axes = {"scanimage": "ZTC", "set": "CZ", "described": "CZ"}.get(kind)
    axes = axes or rng.choice(["Z", "T", "ZC", "TC", "TZC", *["CZ", "ZT"] * (kind != "imagej")])
    shape = [*rng.integers(2, 5, len(axes)), 8, 12]
    samples = (4 * rng.integers(30, size=shape)).astype(dtype)  # so that a bin's mean is whole
    options = {"byteorder": rng.choice(["<", ">"]), "photometric": "minisblack"}
    look = rng.choice(["plain", "negative", "table"])
    if look == "negative":
        options["photometric"] = "miniswhite"
    elif look == "table" and (dtype == "u1" or (dtype == "u2" and kind != "imagej")):
        options |= {"photometric": "palette", "colormap": noise(3, 256**dtype.itemsize, dtype="u2")}
    if kind != "imagej" and rng.random() < 0.5:
        options["compression"] = "zlib"
    path, stated = folder / "c0.ome.tif", {"axes": axes + "YX"}
    if kind == "scanimage":
        write_scanimage(path, samples)
    elif kind == "set":
        write_ome_set(folder, samples, rng.random() < 0.5, **options)
    elif kind == "described":
        options |= {"description": ome_xml(samples), "metadata": None}
        tifffile.imwrite(path, samples, ome=False, **options)
    else:
        stated |= {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25} if kind == "ome" else {"unit": "um"}
        options |= {"ome": kind == "ome", "imagej": kind == "imagej", "resolution": (2, 4)}
        tifffile.imwrite(path, samples, metadata=stated, **options)
    return path, samples, axes


def pixels_element(tiff):
    return tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]


def pixel_size(tiff):
    if tiff.is_ome:
        return tuple(pixels_element(tiff)[f"PhysicalSize{axis}"] for axis in "XY")
    return tuple(1 / side for side in tiff.pages.first.resolution)


@pytest.mark.parametrize("step", range(len(STEPS)))
@pytest.mark.parametrize("kind", ["ome", "described", "set", "imagej", "scanimage", "shaped"])
def test_tifffile_reads_back_the_reference(kind, step, rng):
    steps, reference, size = STEPS[step]
    path, samples, axes = write_any(kind, Path("in"), rng)
    # Beside the inputs, where a stale name would lead to the old pixels.
    results = batch.run(sorted(Path("in").iterdir()), "in", steps, name="new-{stem}.{ext}")
    assert {(each.status, each.error) for each in results} == {("written", None)}
    with tifffile.TiffFile(path) as before, tifffile.TiffFile(f"in/new-{path.name}") as after:
        (series,), old, new = after.series, before.pages.first, after.pages.first
        assert (series.kind, series.axes) == (before.series[0].kind, axes + "YX")
        expected = reference(samples, axes.index("Z" if "Z" in axes else "T"))
        np.testing.assert_array_equal(series.asarray(), expected, strict=True)
        assert kind == "scanimage" or pixel_size(after) == size
        if expected.dtype == samples.dtype:
            assert new.photometric == old.photometric
            np.testing.assert_array_equal(new.colormap, old.colormap)
            assert not any("not kept" in notice for each in results for notice in each.notices)


@pytest.mark.parametrize("states_uuid", [False, True])
@pytest.mark.parametrize("destination", ["--to in/new.ome.tif", "-o in --name new.ome.{ext}"])
def test_one_file_of_a_set_describes_only_itself(command, states_uuid, destination):
    write_ome_set("in", stack := noise(2, 3, 6, 8), states_uuid)
    assert "this file alone" in command("--upsample 2", files=f"in/c1.ome.tif {destination}").err
    with tifffile.TiffFile("in/new.ome.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), enlarged(stack[1], 0))
        assert pixels_element(tiff)["Channel"]["Name"] == "dye 1"
        assert "UUID" not in tiff.ome_metadata


def test_a_set_is_changed_in_place_only_as_a_whole(command):
    write_ome_set("in", stack := noise(2, 3, 6, 8))
    assert "untouched" in command("--upsample 2", files="in/c0.ome.tif --in-place", code=1).err
    assert "whole set" in command("--upsample 2", files="in --in-place", code=1).err
    command("--upsample 2 --allow-loss", files="in --in-place")
    np.testing.assert_array_equal(tifffile.imread("in/c1.ome.tif"), enlarged(stack, 0))


def test_a_set_that_is_half_done_in_place_is_still_linked(command):
    write_ome_set("in", stack := noise(2, 3, 6, 8))
    before = Path("in/c0.ome.tif").read_bytes()
    command("--flip vertical", files="in --in-place")
    Path("in/c0.ome.tif").write_bytes(before)
    for name in ("in/c0.ome.tif", "in/c1.ome.tif"):
        np.testing.assert_array_equal(tifffile.imread(name), [stack[0], stack[1, :, ::-1]])


def test_a_renamed_ome_file_does_not_name_its_source(command):
    write_ome_set("in", stack := noise(1, 3, 6, 8), states_uuid=False)
    assert "notice" not in command("--upsample 2", files="in/c0.ome.tif --to in/b.ome.tif").err
    np.testing.assert_array_equal(tifffile.imread("in/b.ome.tif"), enlarged(stack[0], 0))


def test_a_link_to_a_companion_file_is_dropped(command):
    xml = '<OME><BinaryOnly MetadataFile="a.companion.ome" UUID="urn:uuid:0"/></OME>'
    tifffile.imwrite("in/a.tif", noise(2, 6, 8), description=xml, **PLAIN)
    assert "OME-XML not kept" in command("--median 3").err
    assert b"companion" not in Path("out/a.tif").read_bytes()


def test_ome_pictures_keep_their_own_sizes_and_types(command):
    pictures = [noise(2, 8, 8), noise(4, 6, 3, dtype=np.uint16)]
    with tifffile.TiffWriter("in/a.ome.tif") as tiff:
        for picture in pictures:
            tiff.write(picture)
    command("--upsample 2 --resize 50% --filter nearest")
    with tifffile.TiffFile("out/a.ome.tif") as tiff:
        assert {series.kind for series in tiff.series} == {"ome"}
        np.testing.assert_equal([series.asarray() for series in tiff.series], pictures)


def test_ome_samples_bits_and_byte_order_are_made_true():
    stack = noise(1, 2, 6, 8, dtype=np.uint16) >> 4
    xml = ome_xml(stack, pixels='SignificantBits="12" BigEndian="false"')
    tifffile.imwrite("in/a.tif", stack, description=xml, byteorder=">", **PLAIN)
    batch.run("in", "out", [batch.Multiply(16), lambda plane: np.dstack([plane] * 3)])
    with tifffile.TiffFile("out/a.tif") as tiff:
        stated = pixels_element(tiff)
        assert (stated["SignificantBits"], stated["BigEndian"], stated["SizeC"]) == (16, True, 3)
        assert (tiff.byteorder, tiff.series[0].kind, tiff.series[0].axes) == (">", "ome", "ZYXS")


@pytest.mark.parametrize("policy", ["keep", "none"])
def test_a_window_does_not_mix_the_angles_that_ome_folds_into_z(command, policy):
    stack, stated = noise(4, 2, 6, 8), {"axes": "ZAYX", "Name": "patient 7"}
    tifffile.imwrite("in/a.ome.tif", stack, metadata=stated)
    assert "notice" not in command(f"--max 1x1x3 --metadata {policy}").err
    with tifffile.TiffFile("out/a.ome.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), over(np.max, stack, [0]))
        assert ("patient" in tiff.ome_metadata) == (policy == "keep")


@pytest.mark.parametrize("kind", ["ome", "imagej", "shaped"])
def test_one_frame_keeps_its_pixel_size(command, kind):
    stack, stated = noise(3, 2, 8, 12), {"axes": "ZCYX", "unit": "um"}
    stated |= {"PhysicalSizeX": 0.5, "PhysicalSizeY": 0.25, "Channel": {"Name": ["a", "b"]}}
    options = {"ome": kind == "ome", "imagej": kind == "imagej", "resolution": (2, 4)}
    tifffile.imwrite("in/a.tif", stack, metadata=stated, **options)
    assert "notice" not in command("--frame 3 --upsample 2").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), enlarged(stack[1, 1], 0))
        assert (tiff.series[0].kind, pixel_size(tiff)) == (kind, (0.25, 0.125))
        assert kind != "ome" or pixels_element(tiff)["Channel"]["Name"] == "b"
        assert kind != "imagej" or tiff.imagej_metadata["unit"] == "um"


def test_one_frame_of_a_composite_has_its_own_label_range_and_table(command):
    stack, tables = noise(2, 6, 8), [noise(3, 256, seed=seed) for seed in (1, 2)]
    stated = {"mode": "composite", "LUTs": tables, "Labels": ["a", "b"], "Ranges": (0, 1, 2, 3)}
    tifffile.imwrite("in/a.tif", stack, imagej=True, metadata=stated)
    command("--frame 1 --format tiff,png")
    np.testing.assert_array_equal(pixels("out/a.png", "RGB"), tables[1].T[stack[1]])
    with tifffile.TiffFile("out/a.tif") as tiff:
        stated = tiff.imagej_metadata
        assert (stated["min"], stated["max"]) == (2, 3)
        assert stated["Labels"] in ("b", ["b"])  # by tifffile's version


@pytest.mark.parametrize("byteorder", "<>")
def test_imagej_settings_are_copied_as_they_are(command, byteorder):
    stated = {"mode": "composite", "slide": "007", "well": "1E3", "Info": "µ", "Ranges": (0, 9) * 2}
    options = {"imagej": True, "byteorder": byteorder, "metadata": stated}
    tifffile.imwrite("in/a.tif", noise(3, 2, 6, 8), **options)
    command("--bin 2")
    with tifffile.TiffFile("in/a.tif") as before, tifffile.TiffFile("out/a.tif") as after:
        assert after.pages.first.description == before.pages.first.description
        assert after.imagej_metadata == before.imagej_metadata


@pytest.mark.parametrize(("step", "stays"), [("--median 3", True), ("--top-hat 3", False)])
def test_a_display_range_and_a_curve_go_with_the_old_levels(command, step, stays):
    stated = {"min": 900, "max": 999, "cf": 0, "c0": 5, "c1": 2}
    tifffile.imwrite("in/a.tif", noise(6, 8, dtype=np.uint16), imagej=True, metadata=stated)
    assert ("curve of values dropped" in command(step).err) != stays
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert {key in tiff.imagej_metadata for key in stated} == {stays}


def test_imagej_s_signed_samples_are_signed_for_the_steps(command):
    stored, curve = np.uint16([[32768 - 50, 32768 + 9]]), {"cf": 0, "c0": -32768, "c1": 1}
    tifffile.imwrite("in/a.tif", stored, imagej=True, metadata=curve)
    assert "notice" not in command("--multiply 3").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert (tiff.asarray() + float(tiff.imagej_metadata["c0"])).tolist() == [[-150, 27]]


def test_imagej_s_origin_stays_on_its_spot(command):
    tifffile.imwrite("in/a.tif", noise(8, 12), imagej=True, metadata={"xorigin": 6, "yorigin": 5})
    assert "notice" not in command("--crop 8x6+2+1 --bin 2").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert (tiff.imagej_metadata["xorigin"], tiff.imagej_metadata["yorigin"]) == (2, 2)


@pytest.mark.parametrize(
    ("shape", "dtype", "lines"),
    [((6, 8, 3), "u2", "channels=3"), ((5, 6, 8), "u2", "images=5"), ((6, 8), "u4", "")],
)
def test_imagej_files_that_tifffile_would_not_write(command, shape, dtype, lines):
    samples, text = noise(*shape, dtype=dtype), f"ImageJ=1.54\n{lines}"
    tifffile.imwrite("in/a.tif", samples, description=text, metadata=None)
    command("--median 1")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.series[0].kind == "imagej"
        np.testing.assert_array_equal(tiff.asarray(), samples, strict=True)


@pytest.mark.parametrize(
    ("dtype", "options"), [("u1", {"imagej": True}), ("u2", {"metadata": None})]
)
def test_a_colour_table_is_laid_over_the_values_only_for_another_format(command, dtype, options):
    values = noise(6, 8, dtype=dtype)
    table = noise(3, 256**values.itemsize, dtype=np.uint16)
    tifffile.imwrite("in/a.tif", values, photometric="palette", colormap=table, **options)
    command("--max 3 --format tiff,png")
    values = over(np.max, values, (0, 1))
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), values)
    shown = table.T[values] >> (8 if dtype == "u1" else 0)
    np.testing.assert_array_equal(read_png("out/a.png"), shown)


@pytest.mark.parametrize(
    ("shape", "axes", "options"),
    [
        ((4, 8, 12), "CYX", {"photometric": "rgb", "planarconfig": "separate"}),
        ((4, 8, 12), "", {"photometric": "rgb", "planarconfig": "separate"}),
        ((8, 12, 4), "YXC", {"photometric": "rgb"}),
        ((8, 12, 2), "YXC", {"photometric": "minisblack"}),
        ((2, 1, 8, 12, 1), "TZYXC", {"photometric": "minisblack"}),
    ],
)
def test_channels_are_not_colours_or_alpha(command, shape, axes, options):
    samples, stated = 4 * (noise(*shape, dtype=np.uint16) % 9), {"axes": axes} if axes else {}
    tifffile.imwrite("in/a.tif", samples, metadata=stated, **options)
    command("--bin 2")
    plane = shape.index(8), shape.index(12)
    expected = np.moveaxis(binned(np.moveaxis(samples, plane, (-2, -1)), 0), (-2, -1), plane)
    with tifffile.TiffFile("out/a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), expected, strict=True)
        assert tiff.series[0].axes == (axes or "QYX")


def test_three_slices_that_tifffile_stored_as_rgb_have_a_depth(command):
    options = {"photometric": "rgb", "planarconfig": "separate", "metadata": {"axes": "ZYX"}}
    tifffile.imwrite("in/a.tif", stack := noise(3, 6, 8), **options)
    command("--max 1x1x3")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), over(np.max, stack, [0]))


def test_scanimage_keeps_each_frame_s_tags_and_states_its_new_size(command):
    write_scanimage("in/a.tif", noise(1, 3, 2, 8, 12, dtype=np.int16))
    command("--bin 2", files="in --in-place")
    with tifffile.TiffFile("in/a.tif") as tiff:
        assert tiff.pages[5].description == "frameNumbers = 0003"
        assert "pixelsPerLine = 6\n" in tiff.pages[5].software
        assert tiff.scanimage_metadata["FrameData"]["SI.hRoiManager.linesPerFrame"] == 4
    assert "notice" not in command("--frame 3").err


@pytest.mark.parametrize("planned", [4, 100], ids=["whole", "stopped"])
def test_scanimage_s_channels_outlive_its_settings(command, planned):
    write_scanimage("in/a.tif", stack := noise(1, 4, 2, 6, 8, dtype=np.int16), planned)
    command("--max 1x1x3 --metadata none")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert (tiff.series[0].axes, tiff.is_scanimage) == ("TCYX", False)
        np.testing.assert_array_equal(tiff.asarray(), over(np.max, stack[0], [0]))
