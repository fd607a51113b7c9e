"""The TIFF files of scanners, microscopes and editors."""

import gc
import io
import struct
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from imgops import batch
from imgops.batch._formats.tiff import Reader, reader, writer
from tests.batch.profiles import wide_gamut
from tests.batch.specimens import write_stk
from tests.batch.support import load, noise, photo, pixels


def test_every_plane_of_a_metamorph_stack_is_kept(command):
    planes = noise(5, 6, 8, dtype=np.uint16)
    write_stk("in/a.tif", planes)
    command("--multiply 1")
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), planes)


@pytest.mark.parametrize(
    ("inner", "flag", "code", "message"),
    [((8, 8), 0, 1, "in SubIFDs"), ((4, 4), 0, 1, "in SubIFDs"), ((3, 7), 1, 0, "previews not")],
)
@pytest.mark.parametrize("shaped", [None, {}], ids=["page", "stack"])
def test_subifds_go_only_if_they_are_previews(command, shaped, inner, flag, code, message):
    with tifffile.TiffWriter("in/a.tif") as tiff:
        tiff.write(noise(8, 8), subifds=1, metadata=shaped)
        tiff.write(noise(*inner, seed=1), subfiletype=flag, metadata=shaped)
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
        assert "unit=\\u00B5m\n" in tiff.pages.first.description + "\n"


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
def test_a_tiff_that_is_both_ome_and_imagej_keeps_both(command, is_ome_first):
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
        assert (tiff.is_ome, tiff.is_imagej, "notice" in errors) == (True, True, False)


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


def in_memory(samples, **options):
    tifffile.imwrite(file := io.BytesIO(), samples, **options)
    return file.getvalue()


def by_hand(data, tags, pages=1):
    """Like pages whose tags are single numbers. They share `data`, which starts at 8."""
    data += bytes(len(data) % 2)
    entries = (struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in sorted(tags))
    table = struct.pack("<H", len(tags)) + b"".join(entries)
    starts = [8 + len(data) + page * (len(table) + 4) for page in range(pages)]
    first, *links = (start.to_bytes(4, "little") for start in (*starts, 0))
    return b"II*\0" + first + data + b"".join(table + link for link in links)


def test_a_metamorph_stack_in_a_folder_is_found_and_its_tags_are_named(command):
    write_stk("in/a.stk", planes := noise(5, 6, 8, dtype=np.uint16))
    assert "TIFF tags not kept: UIC1tag, UIC2tag" in command("--multiply 1").err
    np.testing.assert_array_equal(tifffile.imread("out/a.stk"), planes)


def test_a_thumbnail_before_the_picture_goes(command):
    with tifffile.TiffWriter("in/a.tif") as tiff:
        tiff.write(noise(3, 3), subfiletype=1, metadata=None)
        tiff.write(noise(8, 9), metadata=None)
    command("--format png")
    np.testing.assert_array_equal(pixels("out/a.png"), noise(8, 9))


def test_a_pyramid_is_not_flattened_in_place(command):
    with tifffile.TiffWriter("in/a.tif") as tiff:
        tiff.write(noise(2, 1000), metadata=None)
        tiff.write(noise(1, 500), subfiletype=1, metadata=None)
    assert "left untouched" in command("--median 3", files="in --in-place", code=1).err


@pytest.mark.parametrize(
    ("channels", "photometric", "dtype"),
    [((3,), "rgb", "u1"), ((), "minisblack", "i2"), ((5,), "minisblack", "u2")],
)
def test_a_mask_page_follows_the_picture_and_stays_a_mask(command, channels, photometric, dtype):
    samples, mask = noise(8, 12, *channels, dtype=dtype), np.tri(8, 12, dtype=bool)
    with tifffile.TiffWriter("in/a.tif") as tiff:
        planar = "contig" if channels else None
        tiff.write(samples, photometric=photometric, planarconfig=planar, metadata=None)
        tiff.write(mask, photometric="mask", subfiletype=4, metadata=None)
    assert "notice" not in command("--multiply 1 --flip vertical").err
    with tifffile.TiffFile("out/a.tif") as tiff:
        assert [page.is_mask for page in tiff.pages] == [False, True]
        np.testing.assert_equal(
            [page.asarray() for page in tiff.pages], [samples[::-1], mask[::-1]]
        )
    command("--top-hat 3 --resize 50% --overwrite")
    assert tifffile.imread("out/a.tif", key=1)[[3, 0], [0, 5]].tolist() == [True, False]
    if photometric == "rgb":
        command("--format png")
        np.testing.assert_array_equal(pixels("out/a.png"), np.dstack([samples, 255 * mask]))


def test_ycbcr_in_planes_of_jpeg(command):
    planes = np.moveaxis(np.asarray(Image.new("RGB", (24, 16), "teal").convert("YCbCr")), 2, 0)
    coding = {"compression": "jpeg", "planarconfig": "separate", "subsampling": (1, 1)}
    tifffile.imwrite("in/a.tif", planes, photometric="ycbcr", **coding)
    command("--format png")
    assert pixels("out/a.png")[5, 5].tolist() == pytest.approx((0, 128, 128), abs=4)


@pytest.mark.parametrize("marker", [b"\xff\xd8", b"\xff\xda"], ids=["whole", "only the scan"])
def test_old_style_jpeg(marker):
    Image.new("RGB", (16, 16), "teal").save(file := io.BytesIO(), "JPEG", subsampling=0)
    coded = file.getvalue()
    start, header = coded.index(marker), coded.index(b"\xff\xda")
    tags = {256: 16, 257: 16, 258: 8, 259: 6, 262: 6, 273: 8 + start, 277: 3, 278: 16}
    tags |= {279: len(coded) - start, 512: 1, 513: 8, 514: header}
    result = batch.convert(by_hand(coded, tags), format="png")
    assert pixels(io.BytesIO(result.data))[5, 5].tolist() == pytest.approx((0, 128, 128), abs=4)


def test_a_jpeg_strip_cannot_be_larger_than_its_page():
    Image.new("L", (2000, 2000)).save(file := io.BytesIO(), "JPEG")
    tags = {256: 8, 257: 8, 258: 8, 259: 7, 262: 1, 273: 8, 278: 8, 279: file.tell()}
    with pytest.raises(batch.DamagedError, match="larger than the whole"):
        batch.convert(by_hand(file.getvalue(), tags))


@pytest.mark.parametrize(
    ("tile", "planes", "pages"), [(1, 30_000, 1), (1, 2**31, 1), (2048, 1, 20)]
)
def test_tiny_planes_and_the_tiles_of_every_page_count_against_the_limit(tile, planes, pages):
    coded = zlib.compress(bytes(30_000))
    tags = {256: 1, 257: 1, 258: 8, 259: 8, 262: 1, 322: tile, 323: tile, 324: 8, 325: len(coded)}
    with pytest.raises(batch.TooLargeError):
        batch.convert(
            by_hand(coded, tags | {32997: planes, 32998: planes}, pages), max_pixels=10**7
        )


def test_pages_that_share_a_large_tag_cannot_fill_the_memory():
    tags = {256: 1, 257: 1, 258: 8, 262: 1, 273: 8, 279: 1, 65000: 8}
    single, large = (struct.pack("<HHI", 65000, 4, count) for count in (1, 250_000))
    with pytest.raises(batch.TooLargeError, match="tags of its pages"):
        batch.convert(by_hand(bytes(10**6), tags, 1000).replace(single, large))


def test_planning_does_not_list_the_planes_that_a_file_only_claims():
    tags = {256: 1, 257: 1, 258: 8, 259: 8, 262: 1, 322: 1, 323: 1, 324: 8, 325: 4}
    with pytest.raises(batch.TooLargeError):
        Reader.peek(io.BytesIO(by_hand(bytes(4), tags | {32997: 2**32 - 1, 32998: 2**32 - 1})))


@pytest.mark.parametrize("shape", [(130, 2048, 2048), (50, 512, 512, 3)])
def test_a_stack_that_streams_holds_one_page(shape):
    tifffile.imwrite("in/a.tif", shape=shape, dtype="u1")
    with Path("in/a.tif").open("rb") as file:
        found = Reader(file)
        assert (found.pixels, found.held_pixels) == (np.prod(shape[:3]), np.prod(shape[1:3]))


def test_a_stack_that_png_cannot_hold_is_refused_after_one_page(command, monkeypatch):
    tifffile.imwrite("in/a.tif", noise(9, 8, 8))
    monkeypatch.setattr(reader, "MOST_BYTES_HELD", 0)
    decode, decoded = reader.decoding.pictures, []
    monkeypatch.setattr(reader.decoding, "pictures", lambda *a: decoded.append(a) or decode(*a))
    assert "cannot hold its 9 pages" in command("--format png", code=1).err
    assert len(decoded) == 1


def test_the_read_back_finds_a_strip_that_is_cut():
    written = batch.convert(in_memory(noise(40, 40))).data
    with pytest.raises(batch.DamagedError):
        Reader.peek(io.BytesIO(written[:-1]))


def test_no_cycle_keeps_a_file_in_memory():
    source = in_memory(noise(700, 700, dtype=np.uint16))
    batch.convert(source)
    gc.disable()
    tracemalloc.start()
    try:
        batch.convert(bytearray(source))
        assert tracemalloc.get_traced_memory()[0] < len(source) / 4
    finally:
        tracemalloc.stop()
        gc.enable()


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True}, {"compression": "zlib"}])
def test_a_stack_too_large_for_a_classic_tiff(monkeypatch, options):
    monkeypatch.setattr(writer, "CLASSIC_BYTES", 0)
    result = batch.convert(in_memory(stack := noise(5, 6, 8), **options))
    with tifffile.TiffFile(io.BytesIO(result.data)) as tiff:
        assert tiff.is_bigtiff != tiff.is_imagej
        np.testing.assert_array_equal(tiff.asarray(), stack)


def test_twelve_bits_still_count_as_twelve_and_no_value_is_cut():
    samples = np.tile(np.uint16([0, 0, 0, 4095, 4095, 4095]), (4, 1))
    result = batch.convert(in_memory(samples, bitspersample=12), [batch.Resize("200%")])
    assert result.notices == ()
    assert tifffile.imread(io.BytesIO(result.data)).max() > 4095
    document = Reader(io.BytesIO(result.data)).load(print)
    assert document.frames[0].metadata.significant_bits == 12


def test_four_bit_data_keeps_its_values_and_its_look(command):
    tifffile.imwrite("in/a.tif", values := noise(4, 6) >> 4, bitspersample=4)
    assert "unscaled" in command("--format tiff,png").err
    np.testing.assert_array_equal(tifffile.imread("out/a.tif"), values)
    np.testing.assert_array_equal(pixels("out/a.png"), 17 * values)


def test_a_twelve_bit_profile_holds_once_the_values_fill_their_type():
    profile = wide_gamut()
    source = in_memory(noise(4, 4, 3, dtype="u2") >> 4, bitspersample=12, iccprofile=profile)
    document = Reader(io.BytesIO(source)).load(print)
    assert not document.as_shown().frames[0].metadata.profile
    filled = document.map(reader._in_sixteen_bits).as_shown()
    assert filled.frames[0].metadata.profile == profile


def test_a_stale_max_sample_value_is_ignored():
    source = in_memory(np.full((2, 2), 60_000, "u2"), extratags=[(281, "H", 1, 4095)])
    assert Reader(io.BytesIO(source)).load(print).frames[0].metadata.significant_bits is None


@pytest.mark.parametrize("byteorder", "<>")
def test_private_tags_without_offsets_are_kept_on_each_page(command, byteorder):
    def private(page):
        return {34682: f"[Beam]\nHV={page}", 65000: (0.5, page), 65001: 7, 65002: 10**9}

    with tifffile.TiffWriter("in/a.tif", byteorder=byteorder) as tiff:
        for page in range(2):
            kinds = zip(private(page).items(), "sdHI", (0, 2, 1, 1), strict=True)
            extra = [(tag, kind, count, value) for (tag, value), kind, count in kinds]
            tiff.write(noise(8, 8), extratags=extra, metadata=None)
    assert "notice" not in command("--median 3", files="in --in-place").err
    with tifffile.TiffFile("in/a.tif") as tiff:
        found = [(page.tags[34682].value, page.tags[65000].value) for page in tiff.pages]
    assert found == [({"Beam": {"HV": page}}, (0.5, page)) for page in range(2)]
    assert "as it was taken" in command("--bin 2").err
    assert "notice" not in command("--metadata web --overwrite").err
    assert b"Beam" not in Path("out/a.tif").read_bytes()


def test_private_tags_that_may_hold_offsets_stop_a_job_in_place(command):
    extra = [(65000, "B", 6, b"\1\0\0\0\2\0"), (65001, "I", 1, 0), (65002, "s", 0, "safe")]
    tifffile.imwrite(path := Path("in/a.tif"), noise(8, 8), extratags=extra)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tiff.pages.first.tags[65001].overwrite(tiff.filehandle.size)
    path.write_bytes(before := path.read_bytes() + b"a block of the maker's")
    errors = command("--median 3", files="in --in-place", code=1).err
    assert ("not kept: 65000, 65001)" in errors, path.read_bytes()) == (True, before)
