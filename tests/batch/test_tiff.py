"""The TIFF files of scanners, microscopes and editors."""

import io
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from tests.batch.specimens import write_stk
from tests.batch.support import load, noise, photo, pixels


def test_every_plane_of_a_metamorph_stack_is_kept(command):
    planes = noise(5, 6, 8, dtype=np.uint16)
    write_stk("in/a.tif", planes)
    command("--multiply 1")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), planes)


@pytest.mark.parametrize(
    ("inner", "code", "message"),
    [((8, 8), 1, "pictures in SubIFDs"), ((3, 7), 1, "SubIFDs"), ((4, 4), 0, "previews not kept")],
)
@pytest.mark.parametrize("shaped", [None, {}], ids=["page", "stack"])
def test_subifds_go_only_if_they_are_previews(command, shaped, inner, code, message):
    with tifffile.TiffWriter("in/a.tif") as tiff:
        tiff.write(noise(8, 8), subifds=1, metadata=shaped)
        tiff.write(noise(*inner, seed=1), metadata=shaped)
    assert message in command("--median 3", code=code).err


def test_a_full_size_page_marked_as_a_preview_is_kept(command):
    with tifffile.TiffWriter("in/a.tif") as tiff:
        for kind in (0, 1):
            tiff.write(noise(8, 8, seed=kind), subfiletype=kind, metadata=None)
    command("--multiply 1")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), [noise(8, 8), noise(8, 8, seed=1)])


@pytest.mark.parametrize("dtype", [np.int64, np.uint64])
def test_compressed_64_bit_integers(command, dtype):
    samples = noise(6, 8, dtype=dtype)
    tifffile.imwrite("in/a.tif", samples, compression="zlib")
    command("--upsample 2")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif")[::2, ::2], samples, strict=True)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_lzw_ycbcr(command, orientation):
    image, tags = photo((64, 48)), {Base.Orientation: orientation}
    image.convert("YCbCr").save("in/a.tif", compression="tiff_lzw", tiffinfo=tags)
    command("--format png")
    image.getexif().update(tags)
    assert np.abs(pixels("out/a.png") - np.asarray(ImageOps.exif_transpose(image), int)).max() <= 4


@pytest.mark.parametrize("kind", [{"imagej": True}, {}], ids=["ImageJ", "tifffile"])
@pytest.mark.parametrize("second", [(3, 6, 8), (2, 5, 5)])
def test_stacks_joined_page_by_page_keep_every_page(command, kind, second):
    pages = []
    with tifffile.TiffWriter("in/a.tif") as joined:
        for shape in ((2, 6, 8), second):
            file = io.BytesIO()
            tifffile.imwrite(file, noise(*shape), photometric="minisblack", **kind)
            file.seek(0)
            for page in tifffile.TiffFile(file).pages:
                pages.append(page.asarray())
                joined.write(pages[-1], description=page.description or None, metadata=None)
    command("--multiply 1")
    with tifffile.TiffFile("out/a.tif") as tiff:
        np.testing.assert_equal([page.asarray() for page in tiff.pages], pages)


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_a_unit_outside_ascii_is_written_as_imagej_does(command, encoding):
    description = "ImageJ=1.54\nimages=1\nunit=µm\n".encode(encoding)
    tifffile.imwrite("in/a.tif", noise(8, 8), description=description, metadata=None)
    command("--median 3")
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.imagej_metadata["unit"] == "\\u00B5m"


@pytest.mark.parametrize("planarconfig", ["contig", "separate"])
@pytest.mark.parametrize("extra", [["unspecified"], ["unassalpha", "unspecified"]])
def test_extra_channels_stay_in_tiff_and_are_named_elsewhere(command, planarconfig, extra):
    samples = noise(6, 8, 3 + len(extra))
    stored = np.moveaxis(samples, 2, 0) if planarconfig == "separate" else samples
    tifffile.imwrite(
        "in/a.tif", stored, photometric="rgb", planarconfig=planarconfig, extrasamples=extra
    )
    assert "notice" not in command("--multiply 1").err
    with tifffile.TiffFile("in/a.tif") as before, tifffile.TiffFile("out/a.tif") as after:
        np.testing.assert_array_equal(after.asarray(), stored)
        assert after.pages.first.extrasamples == before.pages.first.extrasamples
    assert "its extra channels not kept in JPEG" in command("--format jpeg").err
    command("--format png")
    np.testing.assert_array_equal(pixels("out/a.png"), samples[..., :-1])


def test_a_heic_s_main_picture_goes_to_jpeg_with_a_notice(command):
    container = pillow_heif.HeifFile()
    for colour in ("blue", "red"):
        container.add_from_pillow(Image.new("RGB", (64, 64), colour))
    container.save("in/a.heic", primary_index=1)
    assert "its other pictures not kept in JPEG" in command("--format jpeg").err
    assert pixels("out/a.jpg")[0, 0].tolist() == pytest.approx((255, 0, 0), abs=4)
    command("--median 3")
    assert pillow_heif.open_heif("out/a.heic").primary_index == 1


def test_a_group_4_scan_becomes_lossless_webp(command):
    page = photo((200, 150)).convert("1", dither=Image.Dither.NONE)
    page.save("in/a.tif", compression="group4")
    command("--format webp")
    np.testing.assert_array_equal(pixels("out/a.webp", "L"), page.convert("L"))
    assert Path("out/a.webp").stat().st_size < 2 * Path("in/a.tif").stat().st_size


@pytest.mark.parametrize("shaped", [None, {}], ids=["page", "stack"])
@pytest.mark.parametrize("byteorder", "<>")
@pytest.mark.parametrize("bigtiff", [False, True])
def test_a_description_and_an_artist_are_kept(command, shaped, byteorder, bigtiff):
    options = {"byteorder": byteorder, "bigtiff": bigtiff, "metadata": shaped}
    artist = (Base.Artist, "s", 0, "Ada Lovelace")
    tifffile.imwrite("in/a.tif", noise(8, 8), description="A page", extratags=[artist], **options)
    assert "notice" not in command("--median 3").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert tiff.pages.first.description == "A page"
        assert tiff.pages.first.tags[Base.Artist].value == "Ada Lovelace"
    command("--format jpeg")
    assert load("out/a.jpg").getexif()[Base.ImageDescription] == "A page"


@pytest.mark.parametrize("is_ome_first", [False, True])
def test_a_tiff_that_is_both_ome_and_imagej_names_the_one_that_goes(command, is_ome_first):
    stack, ome = noise(2, 6, 8), tifffile.OmeXml()
    ome.addimage(stack.dtype, stack.shape, (2, 1, 1, 6, 8, 1), axes="ZYX")
    texts = ["ImageJ=1.54\nimages=2\nslices=2\n", ome.tostring(declaration=True)]
    first, second = texts[::-1] if is_ome_first else texts
    tifffile.imwrite("in/a.tif", stack, description=first)
    with tifffile.TiffFile("in/a.tif", mode="r+b") as tiff:
        tiff.pages.first.tags.get(Base.ImageDescription, index=1).overwrite(second)
    errors = command("--multiply 1").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), stack)
        assert tiff.is_ome or "OME-XML not kept" in errors
        assert tiff.is_imagej or "ImageJ's settings not kept" in errors


def test_blank_tiles_that_were_left_out_on_purpose_are_zeros(command):
    tiles = iter([noise(16, 16), None])
    tifffile.imwrite("in/a.tif", tiles, shape=(16, 32), dtype="u1", tile=(16, 16), compression=8)
    command("--format png")
    np.testing.assert_array_equal(pixels("out/a.png"), np.pad(noise(16, 16), ((0, 0), (0, 16))))


def test_a_huge_tile_counts_against_the_limit(command):
    tifffile.imwrite("in/a.tif", noise(8, 8), tile=(8192, 8192), compression="zlib")
    assert "more than 1,000 pixels" in command("--median 3 --max-pixels 1000", code=1).err


@pytest.mark.parametrize(
    "description", ['{"shape": [5, 6, 8]}', "ImageJ=1.54\nimages=5\nslices=5\n"]
)
@pytest.mark.parametrize("compression", ["packbits", "tiff_lzw"])
def test_a_page_that_libtiff_took_from_a_stack_is_one_page(command, description, compression):
    Image.fromarray(noise(6, 8)).save("in/a.tif", description=description, compression=compression)
    command("--multiply 1")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), noise(6, 8))


def test_no_plane_is_invented_from_the_bytes_after_a_page(command):
    options = {"description": '{"shape": [2, 6, 8]}', "metadata": None}
    tifffile.imwrite(path := Path("in/a.tif"), noise(6, 8), **options)
    path.write_bytes(path.read_bytes() + bytes(100))
    assert "pages of a stack are missing" in command("--multiply 1", code=1).err


@pytest.mark.parametrize("format", ["png", "heic"])
@pytest.mark.parametrize(("dtype", "extra"), [(np.uint8, ["unassalpha"]), (np.uint16, [])])
def test_cmyk_with_alpha_or_depth_goes_only_to_tiff(command, format, dtype, extra):
    samples = noise(6, 8, 4 + len(extra), dtype=dtype)
    tifffile.imwrite("in/a.tif", samples, photometric="separated", extrasamples=extra)
    assert "cannot hold CMYK" in command(f"--format {format}", code=1).err
    command("--upsample 1")
    with tifffile.TiffFile("out/a.tif") as tiff:
        np.testing.assert_array_equal(tiff.asarray(), samples)
        assert len(extra) == sum(map(bool, tiff.pages.first.extrasamples))
