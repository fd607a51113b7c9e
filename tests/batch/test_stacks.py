"""Windows with a depth, top-hats and bins, and stacks that stream."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from PIL import Image

import imgops
from imgops import batch
from imgops.batch._formats.tiff import reader
from imgops.batch._steps import stacks
from tests.batch.support import finish, frames, noise, python, read_png, tree, write_png
from tests.support.marks import measures_memory


@pytest.fixture(params=["held", "streamed"], autouse=True)
def either_way(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(reader, "MOST_BYTES_HELD", 0)
        monkeypatch.setattr(stacks, "SLAB_BYTES", 1)


def along(axis, samples, function, size):
    moved = np.moveaxis(samples, axis, -3)
    return np.moveaxis(function(moved, size, layout="NDHW" if moved.ndim > 3 else "DHW"), -3, axis)


@pytest.mark.parametrize(
    ("axes", "options", "depth"),
    [
        ("ZYX", {"imagej": True}, "Z"),
        ("TZCYX", {"imagej": True}, "Z"),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}, "Z"),
        ("TCYX", {"imagej": True}, "T"),
        ("TZCYX", {"ome": True}, "Z"),
        ("ZTCYX", {"ome": True, "compression": "zlib"}, "Z"),
        ("CTYX", {"ome": True}, "T"),
        ("CZYX", {}, "Z"),
        ("QYX", {}, "Q"),
    ],
)
def test_depth_follows_z_then_t_and_never_channels(command, axes, options, depth):
    shape = [{"Y": 9, "X": 11, "C": 2, depth: 7}.get(axis, 3) for axis in axes]
    samples = noise(*shape, dtype=np.uint16)
    tifffile.imwrite(
        "in/a.tif", samples, photometric="minisblack", metadata={"axes": axes}, **options
    )
    command("--median 3x3x3 --top-hat 5x3x2 --max 1x1x3")
    for function, size in [
        (imgops.median_filter, 3),
        (imgops.white_tophat, (5, 3, 2)),
        (imgops.max_filter, (1, 1, 3)),
    ]:
        samples = along(axes.index(depth), samples, function, size)
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.series[0].axes == axes
        np.testing.assert_array_equal(tiff.asarray(), samples)


@pytest.mark.parametrize("metadata", [None, {}])
@pytest.mark.parametrize(("shape", "dtype"), [((9, 11), "u2"), ((9, 11, 3), "u1"), ((9, 11), "?")])
def test_plain_pages_are_a_stack(command, metadata, shape, dtype):
    samples = (noise(6, *shape) % (2 if dtype == "?" else 255)).astype(dtype)
    with tifffile.TiffWriter("in/a.tif") as tiff:
        for page in samples:
            tiff.write(
                page, photometric="rgb" if page.ndim == 3 else "minisblack", metadata=metadata
            )
    command("--median 3x3x3 --footprint disk")
    with tifffile.TiffFile("out/a.tif") as tiff:
        pages = [page.asarray() for page in tiff.pages]
    layout = "DHWC"[: samples.ndim]
    np.testing.assert_array_equal(
        pages, imgops.median_filter(samples, 3, footprint="disk", layout=layout)
    )


def test_an_animations_frames_are_its_depth(command):
    samples = noise(5, 9, 11, 3)
    first, *others = map(Image.fromarray, samples)
    first.save("in/a.png", save_all=True, append_images=others, duration=40)
    command("--median 1x1x3")
    shown, delays, _ = frames("out/a.png")
    expected = imgops.median_filter(samples, (1, 1, 3), layout="DHWC")
    np.testing.assert_array_equal(np.array(shown)[..., :3], expected)
    assert delays == [40] * 5


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {}])
def test_a_depth_needs_a_stack(command, options):
    write_png("in/single.png", noise(9, 9))
    metadata = {"axes": "CYX"}
    tifffile.imwrite("in/channels.tif", noise(2, 9, 9), metadata=metadata, **options)
    assert command("--median 3x3x3", code=1).err.count("a step with a depth needs a stack") == 2
    command("--median 5x3x1")
    expected = imgops.median_filter(noise(9, 9), (5, 3))
    np.testing.assert_array_equal(read_png("out/single.png"), expected)


def test_binning_updates_the_size_of_a_pixel(command):
    samples = noise(3, 11, 14, dtype=np.uint16)
    metadata = {"axes": "ZYX", "unit": "um", "spacing": 2}
    tifffile.imwrite("in/a.tif", samples, imagej=True, resolution=(12, 12), metadata=metadata)
    metadata = {"axes": "ZYX", "PhysicalSizeX": 0.25, "PhysicalSizeY": 0.5}
    tifffile.imwrite("in/b.tif", samples, ome=True, photometric="minisblack", metadata=metadata)
    command("--bin 3")
    with tifffile.TiffFile("out/a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), imgops.downsample(samples, 3, layout="NHW"))
        assert (tiff.pages[0].resolution, tiff.imagej_metadata["spacing"]) == ((4, 4), 2)
    with tifffile.TiffFile("out/b.tif") as tiff:
        pixels = tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"]["Pixels"]
        assert [pixels[key] for key in ("SizeX", "PhysicalSizeX", "PhysicalSizeY")] == [
            4,
            0.75,
            1.5,
        ]


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_a_top_hat_keeps_alpha_and_a_bin_hides_what_it_hides(command, dtype):
    samples = noise(8, 8, 4, dtype=dtype)
    write_png("in/a.png", samples)
    command("--top-hat 3")
    expected = np.dstack([imgops.white_tophat(samples[..., :3]), samples[..., 3]])
    np.testing.assert_array_equal(read_png("out/a.png"), expected)
    write_png("in/a.png", np.array([[[9, 255], [200, 0]]] * 2, dtype))
    command("--bin 2 --overwrite")
    assert read_png("out/a.png")[0, 0, 0] == 9


@pytest.mark.parametrize(("mode", "last"), [("RGBA", 50), ("CMYK", 0)])
def test_a_top_hat_with_a_depth_keeps_alpha_but_filters_black_ink(command, mode, last):
    page = Image.new(mode, (9, 9), (50, 50, 50, 50))
    page.save("in/a.tif", save_all=True, append_images=[page, page])
    command("--top-hat 3x3x3")
    assert (tifffile.imread("out/a.tif") == (0, 0, 0, last)).all()


@pytest.mark.parametrize("destination", ["-o out", "--in-place"])
def test_a_stack_that_is_damaged_halfway_leaves_nothing(command, destination):
    tifffile.imwrite("in/a.tif", noise(9, 30, 30), compression="zlib", rowsperstrip=10)
    with tifffile.TiffFile("in/a.tif") as tiff:
        offset = tiff.pages[5].dataoffsets[1]  # an inner strip is checked only as it is decoded
    data = bytearray(Path("in/a.tif").read_bytes())
    data[offset + 20] ^= 0xFF
    Path("in/a.tif").write_bytes(data)
    assert "damaged" in command("--median 3x3x3", files=f"in {destination}", code=1).err
    assert tree(".") == {"in/a.tif": data}


def test_a_users_step_and_several_outputs(command):
    def inverted(picture):
        return np.invert(picture, out=picture)

    samples = noise(6, 8, 12, dtype=np.uint16)
    tifffile.imwrite("in/a.tif", samples, imagej=True, metadata={"axes": "ZYX"})
    results = batch.run("in", "out", {"a": [inverted, batch.Min((1, 1, 3))], "b": []})
    assert [result.status for result in results] == ["written"] * 2
    expected = imgops.min_filter(~samples, (1, 1, 3), layout="DHW")
    np.testing.assert_array_equal(tifffile.imread("out/a/a.tif"), expected)
    np.testing.assert_array_equal(tifffile.imread("out/b/a.tif"), samples)


@measures_memory
def test_memory_does_not_grow_with_the_pages():
    def peak(pages):
        planes = (np.full((512, 512), page, "u2") for page in range(pages))
        tifffile.imwrite("in/a.tif", planes, shape=(pages, 512, 512), dtype="u2")
        program = (
            "from imgops import batch;"
            "batch.run('in', 'out', [batch.Median((3, 3, 3))], existing='overwrite');"
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        kilobytes = int(finish(python("-c", program))[0])
        assert tifffile.imread("out/a.tif", key=pages - 2).max() == pages - 2
        return kilobytes

    assert peak(400) - peak(130) < 40_000  # of 140,000 more in the file
