"""Animations, pages and stacks."""

from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image

import imgops
from imgops import batch
from tests.batch.support import frames, needs_avif, noise, pixels

DELAYS = [50, 120, 300, 70]


def moving_square(background):
    """The last frame is empty, which shows any trail."""
    samples = np.full((4, 12, 16, 4), background, np.uint8)
    for index in range(3):
        samples[index, 4:8, 4 * index : 4 * index + 4] = (255, 80 * index, 0, 255)
    return samples


def save_animation(path, samples, **options):
    first, *rest = (Image.fromarray(frame) for frame in samples)
    settings = {"gif": {"disposal": 2}, "webp": {"lossless": True}}.get(path.split(".")[1], {})
    first.save(path, save_all=True, append_images=rest, **{"duration": DELAYS} | settings | options)


@pytest.mark.parametrize("source", ["gif", "webp", "png"])
@pytest.mark.parametrize("target", ["gif", "webp", "png"])
@pytest.mark.parametrize("background", [(0, 0, 0, 0), (0, 0, 200, 255)], ids=["clear", "opaque"])
def test_an_animation_keeps_frames_delays_and_plays(command, source, target, background):
    samples = moving_square(background)
    three_plays = {"gif": 2, "webp": 3, "png": 3}
    save_animation(f"in/a.{source}", samples, loop=three_plays[source])
    command(f"--upsample 2 --format {target} --quality 100")
    shown, delays, loop = frames(f"out/a.{target}")
    visible = [frame * (frame[..., 3:] > 0) for frame in shown]
    np.testing.assert_array_equal(visible, samples.repeat(2, 1).repeat(2, 2))
    assert (delays, loop) == (DELAYS, three_plays[target])


@pytest.mark.parametrize("options", [{}, {"loop": 0}], ids=["once", "forever"])
def test_a_gif_plays_once_or_forever_as_before(command, options):
    save_animation("in/a.gif", moving_square(0), **options)
    command("--resize 50%")
    assert frames("out/a.gif")[1:] == (DELAYS, options.get("loop"))


@needs_avif
def test_an_avif_animation_keeps_frames_and_delays(command):
    save_animation("in/a.png", moving_square(0))
    command("--format avif")
    command("--upsample 2", files="out -o again")
    shown, delays, _ = frames("again/a.avif")
    assert (np.shape(shown), delays) == ((4, 24, 32, 4), DELAYS)


def test_a_lossless_webp_animation_stays_lossless(command):
    samples = noise(4, 8, 8, 3)
    save_animation("in/a.webp", samples)
    command("--multiply 1")
    np.testing.assert_array_equal(np.array(frames("out/a.webp")[0])[..., :3], samples)


def test_frames_that_become_equal_are_merged_with_a_notice(command):
    save_animation("in/a.png", noise(4, 8, 8, 3) * np.uint8([1, 0, 1, 1])[:, None, None, None])
    Image.fromarray(np.zeros((8, 8), np.uint8)).save("black.png")
    assert "merged" in command("--multiply black.png").err


def test_an_animated_png_keeps_its_still_preview(command):
    samples = noise(4, 8, 8, 3)
    save_animation("in/a.png", samples, default_image=True, duration=DELAYS[:3])
    command("--multiply 1")
    np.testing.assert_array_equal(frames("out/a.png")[0], frames("in/a.png")[0])
    command("--format webp")
    assert frames("out/a.webp")[1] == DELAYS[:3]


def test_frames_and_pages_are_never_dropped(command):
    save_animation("in/a.gif", moving_square(0))
    tifffile.imwrite("in/b.tif", noise(5, 8, 8))
    Path("in/c.png").write_bytes(imagecodecs.apng_encode(noise(2, 8, 8, 3, dtype=np.uint16)))
    errors = command("--format jpeg", code=1).err
    assert "its 4 frames" in errors
    assert "its 5 pages" in errors
    assert "16-bit animated" in errors
    assert not Path("out").exists()


def test_pages_keep_their_own_size_type_and_tags(command):
    pages = [noise(8, 10, 3), noise(6, 4, dtype=np.uint16), noise(9, 9) > 99, noise(5, 5) / 7]
    with tifffile.TiffWriter("in/a.tif") as tiff:
        for number, page in enumerate(pages):
            tiff.write(
                page, description=f"page {number}", metadata=None, photometric=1 + (number == 0)
            )
    command("--median 3")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert [page.description for page in tiff.pages] == [f"page {n}" for n in range(4)]
        for written, page in zip(tiff.pages, pages, strict=True):
            np.testing.assert_array_equal(
                written.asarray(), imgops.median_filter(page), strict=True
            )


@pytest.mark.parametrize("policy", ["keep", "none"])
@pytest.mark.parametrize(("shape", "axes"), [((5,), "Z"), ((2, 3, 2), "TZC"), ((), "")])
def test_an_imagej_stack_stays_a_calibrated_stack(command, policy, shape, axes):
    stack = noise(*shape, 8, 12, dtype=np.uint16)
    properties = {"axes": axes + "YX", "unit": "um", "spacing": 2.5, "Info": "patient 7"}
    tifffile.imwrite("in/a.tif", stack, imagej=True, resolution=(4, 4), metadata=properties)
    command(f"--resize 50% --filter nearest --metadata {policy}")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), stack[..., 1::2, 1::2], strict=True)
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.series[0].axes == axes + "YX"
        assert tiff.pages.first.resolution == (2, 2)
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["spacing"]) == ("um", 2.5)
        assert ("Info" in tiff.imagej_metadata) == (policy == "keep")


LAYOUTS = {
    "stack": ((2, 5, 6, 8), np.int16, {}),
    "colour stack": ((2, 6, 8, 3), np.uint8, {"photometric": "rgb"}),
    "planar colour": ((3, 6, 8), np.uint16, {"photometric": "rgb", "planarconfig": "separate"}),
    "bands": ((6, 8, 7), np.uint16, {"photometric": "minisblack", "planarconfig": "contig"}),
    "planar bands": (
        (4, 6, 8),
        np.uint8,
        {"photometric": "minisblack", "planarconfig": "separate"},
    ),
    "deep CMYK": ((6, 8, 4), np.uint16, {"photometric": "separated"}),
    "big-endian LZW": ((6, 8), np.uint16, {"byteorder": ">", "compression": "lzw"}),
    "tiled BigTIFF": ((6, 8), np.int32, {"bigtiff": True, "tile": (16, 16)}),
    "ImageJ colour": ((2, 6, 8, 3), np.uint8, {"imagej": True}),
    "ImageJ table": ((2, 6, 8), np.uint8, {"imagej": True, "colormap": noise(3, 256, dtype="u2")}),
    "ImageJ one page": ((5, 6, 8), np.uint8, {"imagej": True, "truncate": True}),
    "plain pages": ((5, 6, 8), np.uint8, {"metadata": None}),
    "OME": ((2, 5, 6, 8), np.uint16, {"ome": True}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_tiff_keeps_its_layout(command, layout):
    shape, dtype, options = LAYOUTS[layout]
    samples = noise(*shape, dtype=dtype)
    tifffile.imwrite("in/a.tif", samples, **options)
    command("--upsample 2")
    expected = samples.repeat(2, shape.index(6)).repeat(2, shape.index(8))
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), expected, strict=True)
    with tifffile.TiffFile("in/a.tif") as before, tifffile.TiffFile("out/a.tif") as after:
        assert after.pages.first.photometric == before.pages.first.photometric
        assert after.series[0].kind == before.series[0].kind


def test_tags_and_calibration_that_cannot_be_kept_are_named(command):
    tifffile.imwrite("in/a.tif", noise(8, 8), extratags=[(33550, "d", 3, (1, 1, 0))])
    tifffile.imwrite("in/b.tif", noise(8, 8), imagej=True, resolution=(4, 4))
    errors = command("--format png").err
    assert "a.tif: its place on the map not kept in PNG" in errors
    assert "b.tif: pixel size not kept in PNG" in errors


def test_ome_pixel_size_follows_a_resize(command):
    tifffile.imwrite("in/a.tif", noise(2, 8, 8), ome=True, metadata={"PhysicalSizeX": 0.5})
    command("--resize 50%")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert 'PhysicalSizeX="1.0"' in tiff.ome_metadata


def test_ome_xml_follows_the_type_and_is_named_when_lost(command):
    tifffile.imwrite("in/a.tif", noise(8, 8, dtype=np.uint16), ome=True)
    assert "OME-XML not kept in PNG" in command("--format png").err
    batch.run("in", "out", [lambda samples: samples.astype(np.float32)])
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert 'Type="float"' in tiff.ome_metadata


def test_imagej_calibration_follows_a_resize(command):
    curve = {"cf": 1, "c0": 1, "c1": 2, "c2": 3}
    properties = curve | {"xorigin": 4, "yorigin": 6, "ROI": b"Iout" + bytes(60)}
    tifffile.imwrite("in/a.tif", noise(2, 8, 8), imagej=True, metadata=properties)
    assert "selection and overlays dropped" in command("--resize 4x2! --metadata web").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.imagej_metadata.items() >= (curve | {"xorigin": 2, "yorigin": 1.5}).items()


def test_tiff_codings_are_read_as_they_look(command):
    ink = noise(8, 8) > 127
    tifffile.imwrite("in/inverted.tif", ink, photometric="miniswhite")
    Image.fromarray(ink).save("in/fax.tif", compression="group4")
    tifffile.imwrite(
        "in/jpeg.tif", np.full((16, 16, 3), (200, 90, 30), np.uint8), compression="jpeg"
    )
    premultiplied = np.full((2, 2, 4), (51, 0, 10, 51), np.uint8)
    tifffile.imwrite("in/alpha.tif", premultiplied, extrasamples=["assocalpha"])
    command("--format png")
    np.testing.assert_array_equal(pixels("out/inverted.png"), ~ink)
    np.testing.assert_array_equal(pixels("out/fax.png"), ink)
    assert pixels("out/jpeg.png")[0, 0].tolist() == pytest.approx((200, 90, 30), abs=2)
    assert pixels("out/alpha.png")[0, 0].tolist() == [255, 0, 50, 51]
