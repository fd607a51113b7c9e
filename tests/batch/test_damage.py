"""A cut or corrupt file fails plainly, or all of its pixels are there. Logs play no part."""

import io
import logging
import re
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageFile

import imgops
from imgops import batch
from tests.batch.specimens import camera_tags, encoded, exif_block, xmp
from tests.batch.support import needs_avif, noise, photo, png_chunk, raw_png, tree

PICTURES = [photo((48, 40)).rotate(72 * turn, fillcolor="teal") for turn in range(5)]
STACK = np.stack([np.asarray(picture.convert("L")) for picture in PICTURES])
METADATA = {"exif": exif_block(camera_tags()), "xmp": xmp()}
MOVING = {"save_all": True, "append_images": PICTURES[1:], "duration": 50}


def by_pillow(format, mode="RGB", **options):
    return lambda: encoded(PICTURES[0].convert(mode), format, **options)


def by_tifffile(samples=STACK, **options):
    def make():
        file = io.BytesIO()
        tifffile.imwrite(file, samples, **options)
        return file.getvalue()

    return make


def heic(count):
    container, file = pillow_heif.HeifFile(), io.BytesIO()
    for picture in PICTURES[:count]:
        container.add_from_pillow(picture)
    container.save(file)
    return file.getvalue()


SPECIMENS = {
    "baseline.jpg": by_pillow("JPEG", **METADATA),
    "progressive.jpg": by_pillow("JPEG", progressive=True),
    "restarts.jpg": by_pillow("JPEG", restart_marker_blocks=2),
    "still.png": by_pillow("PNG", exif=METADATA["exif"]),
    "palette.png": by_pillow("PNG", "P", transparency=0),
    "deep.png": lambda: bytes(imagecodecs.png_encode(STACK[0] * np.uint16(257))),
    "moving.png": by_pillow("PNG", **MOVING),
    "still.gif": by_pillow("GIF", comment="hello"),
    "moving.gif": by_pillow("GIF", **MOVING),
    "lossy.webp": by_pillow("WEBP", **METADATA),
    "moving.webp": by_pillow("WEBP", lossless=True, **MOVING),
    "plain.bmp": by_pillow("BMP"),
    "still.avif": by_pillow("AVIF", **METADATA),
    "moving.avif": by_pillow("AVIF", **MOVING),
    "one.heic": lambda: heic(1),
    "three.heic": lambda: heic(3),
    "pages.tif": by_tifffile(metadata=None),
    "pillow pages.tif": by_pillow("TIFF", compression="tiff_lzw", **MOVING),
    "strips.tif": by_tifffile(compression="lzw", predictor=True, rowsperstrip=16),
    "tiles.tif": by_tifffile(compression="zlib", tile=(32, 32), bigtiff=True),
    "jpeg.tif": by_tifffile(compression="jpeg", metadata=None),
    "fax.tif": by_pillow("TIFF", "1", compression="group4"),
    "ycbcr.tif": by_pillow("TIFF", "YCbCr", compression="packbits"),
    "imagej.tif": by_tifffile(imagej=True),
    "one page.tif": by_tifffile(imagej=True, truncate=True),
    "ome.tif": by_tifffile(ome=True),
}
NAMES = [pytest.param(name, marks=[needs_avif] * name.endswith("avif")) for name in SPECIMENS]
MARKS = {
    ".jpg": (rb"\xff[\xc0-\xfe]", 0),
    ".png": (rb"IHDR|PLTE|tRNS|eXIf|acTL|fcTL|IDAT|fdAT|IEND", -4),
    ".gif": (rb"!\xf9\x04|![\xfe\xff]|(?<=\0),|;\Z", 0),
    ".webp": (rb"VP8[ LX]|ALPH|ANIM|ANMF|EXIF|XMP ", 0),
    ".avif": (rb"meta|iloc|iinf|iprp|ipma|moov|trak|stsz|stco|mdat", -4),
    ".heic": (rb"meta|iloc|iinf|infe|iprp|hvcC|ipma|mdat", -4),
    ".bmp": (rb"\ABM|(?<=\A.{14})|(?<=\A.{54})", 0),
}


def boundaries(name, data):
    """Where each marker, chunk, block, box, directory or strip starts."""
    if not name.endswith(".tif"):
        pattern, shift = MARKS[Path(name).suffix]
        return sorted({match.start() + shift for match in re.finditer(pattern, data, re.DOTALL)})
    places = set()
    with tifffile.TiffFile(io.BytesIO(data), is_ome=False) as tiff:
        for page in tiff.pages:
            link = page.offset + tiff.tiff.tagnosize + len(page.tags) * tiff.tiff.tagsize
            places |= {page.offset, link, *page.dataoffsets}
            places |= {tag.valueoffset for tag in page.tags if tag.valuebytecount > 8}
    return sorted(places)


@pytest.fixture(autouse=True)
def careless_program(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


def decoded(name, data):
    """Run an in-place job. Return the pictures that a step saw, or None if it failed plainly."""
    path, seen = Path("in", name), []
    path.write_bytes(data)

    def look(picture):
        seen.append(np.array(picture))
        return imgops.resize(picture, (8, 8))

    (result,) = batch.run(path, None, [look], in_place=True, max_pixels=10**6)
    if result.status == "written":
        return seen
    assert not re.search(r"[a-z]Error|Traceback|0x[0-9a-f]{8}", result.error), result.error
    assert tree("in") == {name: data}
    return None


def are_equal(found, expected):
    return len(found) == len(expected) and all(map(np.array_equal, found, expected))


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_file_fails_or_is_whole(name, rng):
    data = SPECIMENS[name]()
    whole = decoded(name, data)
    assert len(whole) in (1, 3, 5)
    cuts = {place + step for place in boundaries(name, data) for step in (0, 2)}
    for cut in {*cuts, *rng.integers(len(data), size=8).tolist(), len(data) - 1}:
        found = decoded(name, data[:cut])
        assert found is None or are_equal(found, whole), cut


@pytest.mark.parametrize("name", NAMES)
def test_a_corrupt_structure_fails_or_loses_no_picture(name, rng):
    """Few formats have checksums, so elsewhere changed samples cannot be told from sound ones."""
    data = SPECIMENS[name]()
    whole = decoded(name, data)
    places = boundaries(name, data)
    if name == "one page.tif":  # only free text says that more planes follow
        places.remove(data.index(b"ImageJ="))
    for place in places:
        corrupt = bytearray(data)
        position = min(place + int(rng.integers(8)), len(data) - 1)
        corrupt[position] ^= int(rng.integers(1, 256))
        if (found := decoded(name, bytes(corrupt))) is not None:
            assert len(found) == len(whole), position
            assert are_equal(found, whole) or not name.endswith(".png"), position


def test_a_large_cut_tiff_fails_on_two_threads():
    data = by_tifffile(noise(1024, 1024), compression="lzw", rowsperstrip=1024 // 3 + 1)()
    before = imgops.get_num_threads()
    imgops.set_num_threads(2)
    try:
        Path("in/a.tif").write_bytes(cut := data[: len(data) * 5 // 6])
        (result,) = batch.run("in", None, [batch.Multiply(1)], in_place=True)
    finally:
        imgops.set_num_threads(before)
    assert "truncated" in result.error
    assert tree("in") == {"a.tif": cut}


@pytest.mark.parametrize("compression", ["lzw", "packbits", "zlib", "jpeg"])
@pytest.mark.parametrize("length", [0, 40])
def test_a_tiff_strip_that_is_too_short_fails(compression, length):
    file = io.BytesIO(by_tifffile(STACK[0], compression=compression, rowsperstrip=16)())
    with tifffile.TiffFile(file) as tiff:
        counts = tiff.pages.first.tags["StripByteCounts"]
        counts.overwrite((counts.value[0], length, counts.value[2]))
    assert decoded("a.tif", file.getvalue()) is None


@pytest.mark.parametrize("name", ["baseline.jpg", "progressive.jpg", "restarts.jpg"])
def test_a_cut_jpeg_fails_even_with_its_end_marker_put_back(name):
    data = SPECIMENS[name]()
    start, last = data.index(b"\xff\xda"), data.rindex(b"\xff\xda")
    for cut in range(start + 20, last if last > start else len(data) - 150, 23):
        assert decoded(name, data[:cut] + b"\xff\xd9") is None, cut


def test_a_jpeg_that_lacks_a_restart_interval_fails():
    data = SPECIMENS["restarts.jpg"]()
    gap = data[: data.index(b"\xff\xd1")] + data[data.index(b"\xff\xd2") :]
    assert decoded("a.jpg", gap) is None


@pytest.mark.parametrize("mode", ["L", "RGB", "CMYK"])
@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 1}])
def test_a_jpeg_that_really_is_mid_grey_is_whole(mode, options):
    grey = Image.new(mode, (33, 17), (128,) * len(mode))
    assert are_equal(decoded("a.jpg", encoded(grey, "JPEG", **options)), [np.asarray(grey)])


def test_a_png_with_too_few_rows_fails_but_a_black_one_does_not():
    assert decoded("a.png", raw_png((2, 3), 8, 0, [b"\1\2", b"\3\4"])) is None
    assert decoded("a.png", raw_png((2, 2), 8, 0, [b"\1\2", b"\0\0"]))[0].tolist() == [
        [1, 2],
        [0, 0],
    ]


def test_a_png_chunk_that_inflates_without_end_costs_a_notice():
    bomb = png_chunk(b"zTXt", b"Title\0\0" + zlib.compress(bytes(80 << 20), 1))
    Path("in/a.png").write_bytes(raw_png((1, 1), 8, 0, [b"\7"], bomb))
    (result,) = batch.run("in", "out", [])
    assert result.notices == ("a damaged or oversized zTXt chunk not kept in PNG",)


def test_a_gif_cut_between_frames_fails():
    data = SPECIMENS["moving.gif"]()
    assert decoded("a.gif", data[: data.rindex(b"!\xf9\4")]) is None


def test_damaged_exif_never_costs_the_picture(rng):
    block = bytearray(exif_block(camera_tags(), thumbnail=b"\xff\xd8thumbnail\xff\xd9"))
    for seed in range(150):
        corrupt = block.copy()
        for position in rng.integers(14, len(block), size=3):
            corrupt[position] = rng.choice([0, 1, 2, 5, 12, 255])
        data = raw_png((1, 1), 8, 0, [b"\7"], png_chunk(b"eXIf", bytes(corrupt[6:])))
        Path(f"in/{seed}.png").write_bytes(data)
    for format in ("jpeg", "tiff"):
        results = batch.run("in", "out", [batch.Resize("200%")], format=format)
        assert [result.error for result in results] == [None] * 150


def test_a_tiff_whose_pages_form_a_loop_fails():
    data = bytearray(SPECIMENS["pages.tif"]())
    with tifffile.TiffFile(io.BytesIO(data)) as tiff:
        first, third = tiff.pages[0], tiff.pages[2]
        struct.pack_into("<I", data, third.offset + 2 + 12 * len(third.tags), first.offset)
    assert decoded("a.tif", bytes(data)) is None
