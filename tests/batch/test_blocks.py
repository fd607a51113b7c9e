"""EXIF, XMP and IPTC: what is untouched stays as it was, and what is stale does not."""

import base64
import struct
from pathlib import Path
from xml.etree import ElementTree

import pillow_heif
import pytest
import tifffile
from PIL import Image, IptcImagePlugin, PngImagePlugin
from PIL.ExifTags import IFD, Base

from imgops import batch
from tests.batch.specimens import (
    ASCII,
    EXIF_IFD,
    RATIONAL,
    SHORT,
    camera_tags,
    exif_block,
    iptc,
    photoshop_segment,
    read_tags,
    resource,
    segment,
    small_jpeg,
    xmp,
)
from tests.batch.support import load, needs_avif, noise, photo

FORMATS = ["jpg", "png", "webp", "tif", "heic", pytest.param("avif", marks=needs_avif)]


def exif_of(path):
    if path.endswith("tif"):
        return Path(path).read_bytes()
    return (pillow_heif.open_heif(path) if path.endswith("heic") else load(path)).info["exif"]


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("order", "<>")
def test_untouched_exif_tags_keep_their_types_bytes_and_offsets(command, format, order):
    untouched = read_tags(exif_block(camera_tags(order), order))
    tags = camera_tags(order) | {Base.Orientation: (SHORT, struct.pack(order + "H", 6))}
    tags[EXIF_IFD] |= {Base.ExifImageWidth: (SHORT, struct.pack(order + "H", 64))}
    photo((64, 48)).save("in/a.jpg", exif=exif_block(tags, order, thumbnail=small_jpeg()))
    assert "notice" not in command(f"--resize 50% --format {format}").err
    assert "notice" not in command("--format jpg", files="out -o back").err
    for path in (f"out/a.{format}", "back/a.jpg"):
        found = read_tags(exif_of(path))
        assert found.pop(Base.ExifImageWidth) == (SHORT, struct.pack(order + "H", 24))
        assert Base.Orientation not in found
        note = found.pop(Base.MakerNote)
        assert len(note[1]) == len(untouched[Base.MakerNote][1])
        assert found.items() >= {(k, v) for k, v in untouched.items() if k not in ("note", 0x927C)}
        assert found["note"] == untouched["note"]


def test_a_maker_note_that_must_move_is_named(command):
    first, second = (Image.fromarray(noise(8, 8, 3, seed=seed)) for seed in (0, 1))
    first.save("in/a.png", exif=exif_block(camera_tags()), save_all=True, append_images=[second])
    assert "maker note has moved" in command("--format tiff").err


@pytest.mark.parametrize("format", ["jpg", "png", "tif"])
@pytest.mark.parametrize("holder", ["tif", "jpg"])
def test_a_copyright_that_only_iptc_has_is_kept_for_the_web(command, holder, format):
    records = iptc(copyright="© Ada".encode("latin-1"), city=b"London")
    if holder == "tif":
        tags = [(Base.IPTCNAA, "B", len(records), records)]
        tifffile.imwrite("in/a.tif", noise(8, 8), extratags=tags)
    else:
        blank = exif_block({Base.Copyright: (ASCII, b" " * 20 + b"\0")})
        photo((8, 8)).save(
            "in/a.jpg", exif=blank, extra=photoshop_segment(resource(0x404, records))
        )
    command(f"--metadata web --format {format}")
    assert read_tags(exif_of(f"out/a.{format}"))[Base.Copyright][1] == "© Ada\0".encode()
    assert b"London" not in Path(f"out/a.{format}").read_bytes()


def test_two_different_copyrights_both_stay(command):
    records = resource(0x404, iptc(copyright=b"The Agency", city=b"London"))
    photo((8, 8)).save("in/a.jpg", exif=exif_block(camera_tags()), extra=photoshop_segment(records))
    command("--metadata web")
    with Image.open("out/a.jpg") as image:
        assert IptcImagePlugin.getiptcinfo(image) == {(2, 116): b"The Agency"}
        assert image.getexif()[Base.Copyright].endswith("Ada")


@pytest.mark.parametrize("format", ["jpg", "png", "tif", "webp"])
def test_no_preview_of_the_old_pixels_survives(command, format):
    preview = small_jpeg()
    text = base64.b64encode(preview).decode()
    item = f'<rdf:li rdf:parseType="Resource"><img:image>{text}</img:image></rdf:li>'
    records = iptc(city=b"London") + struct.pack(">3BH", 0x1C, 2, 202, len(preview)) + preview
    photo((16, 16)).save(
        "in/a.jpg",
        exif=exif_block(camera_tags(preview=preview), thumbnail=preview),
        xmp=xmp(elements=f"<xmp:Thumbnails><rdf:Alt>{item}</rdf:Alt></xmp:Thumbnails>"),
        extra=photoshop_segment(resource(0x404, records), resource(0x40C, bytes(28) + preview))
        + segment(0xE0, b"JFXX\0\x10" + preview),
    )
    command(f"--multiply 0 --format {format}")
    data = Path(f"out/a.{format}").read_bytes()
    traces = (preview[-40:], text[-60:].encode(), preview[-40:].hex()[:30].encode())
    assert [trace for trace in traces if trace in data] == []
    assert b"Keeper" in data
    assert b"Ada the owner" in data


def test_sizes_in_xmp_and_exif_follow_a_resize(command):
    sizes = 'exif:PixelXDimension="64" tiff:XResolution="300/1" GPano:FullPanoWidthPixels="128"'
    packet = xmp(sizes, "<tiff:ImageLength>48</tiff:ImageLength>")
    sensor = {EXIF_IFD: {Base.FocalPlaneXResolution: (RATIONAL, struct.pack("<II", 5000, 1))}}
    photo((64, 48)).save("in/a.jpg", xmp=packet, dpi=(300, 300), exif=exif_block(sensor))
    command("--resize 50%")
    image = load("out/a.jpg")
    for text in ('PixelXDimension="32"', 'XResolution="150/1"', 'WidthPixels="64"', "Length>24<"):
        assert text.encode() in image.info["xmp"]
    assert image.getexif().get_ifd(IFD.Exif)[Base.FocalPlaneXResolution] == 2500


def test_positions_in_xmp_go_with_a_crop():
    photo((64, 48)).save("in/a.jpg", xmp=xmp('GPano:CroppedAreaLeftPixels="9"'))
    (result,) = batch.run("in", "out", [lambda image: image.crop((9, 0, 30, 48))])
    assert "panorama dropped" in result.notices[0]
    assert b"CroppedArea" not in load("out/a.jpg").info["xmp"]


@pytest.mark.parametrize("arguments", ["--resize 50%", "--metadata web"])
def test_a_motion_photo_s_video_is_named_and_no_longer_promised(command, arguments):
    video = b"\0\0\0\x18ftypmp42" + bytes(100)
    packet = xmp(f'GCamera:MicroVideo="1" GCamera:MicroVideoOffset="{len(video)}"')
    photo((16, 16)).save(path := Path("in/a.jpg"), xmp=packet)
    path.write_bytes(path.read_bytes() + video)
    assert "video not kept" in command(arguments).err
    assert b"MicroVideo" not in Path("out/a.jpg").read_bytes()


def test_broken_extended_xmp_is_named_and_no_longer_promised(command):
    more = b"http://ns.adobe.com/xmp/extension/\0" + b"0" * 32 + struct.pack(">II", 4, 0) + b"<x/>"
    packet = xmp(f'note:HasExtendedXMP="{"0" * 32}"')
    photo((16, 16)).save("in/a.jpg", xmp=packet, extra=segment(0xE1, more))
    assert "extended XMP not kept" in command("--resize 50%").err
    assert b"HasExtendedXMP" not in Path("out/a.jpg").read_bytes()


RIGHTS = '<dc:rights><rdf:Alt><rdf:li xml:lang="x-default">© Ada</rdf:li></rdf:Alt></dc:rights>'
SECOND_RDF = xmp('exif:GPSLatitude="SECRET"').partition(b'meta/">')[2]


@pytest.mark.parametrize(
    "packet",
    [
        xmp(elements=RIGHTS).replace(b"</x:xmpmeta>", SECOND_RDF),
        xmp(elements=RIGHTS).replace(b'about=""', b'about="file:///SECRET.jpg"'),
        xmp(elements="<!-- SECRET -->" + RIGHTS.replace("<rdf:Alt>", "<!-- SECRET --><rdf:Alt>")),
        xmp('exif:GPSLatitude="SECRET"', RIGHTS).decode().encode("utf-16-be"),
        xmp('xmlns:cc="http://creativecommons.org/ns#" cc:attributionName="© Ada"'),
    ],
    ids=["two roots", "address", "comment", "UTF-16", "licence"],
)
def test_only_the_credits_of_any_xmp_packet_reach_the_web(command, packet):
    photo((8, 8)).save("in/a.jpg", xmp=packet)
    command("--metadata web")
    written = load("out/a.jpg").info["xmp"]
    assert "© Ada" in "".join(ElementTree.fromstring(written).itertext())
    assert b"SECRET" not in written


def test_credits_in_broken_xmp_are_not_lost_in_silence(command):
    photo((8, 8)).save("in/a.jpg", xmp=xmp(elements=RIGHTS.replace("©", "&")))
    assert "XMP dropped, with any credits" in command("--metadata web").err


def test_photoshop_resources_in_a_png_stay_or_are_named(command):
    block = resource(0x404, iptc(author=b"Ada")) + resource(0x7D0, bytes(26))
    text = PngImagePlugin.PngInfo()
    text.add_text("Raw profile type 8bim", f"\n8bim\n{len(block):8}\n{block.hex()}\n")
    photo((8, 8)).save("in/a.png", pnginfo=text)
    assert "notice" not in command("--format png").err
    assert block.hex().encode() in Path("out/a.png").read_bytes().replace(b"\n", b"")
    assert "Photoshop's paths" in command("--rotate 90 --overwrite").err


@pytest.mark.parametrize("name", ["iptc", "IPTC profile", ""])
def test_a_raw_profile_may_have_any_name(command, name):
    block, text = resource(0x404, iptc(author=b"Ada")), PngImagePlugin.PngInfo()
    text.add_text("Raw profile type iptc", f"\n{name}\n{len(block):8}\n{block.hex()}\n")
    photo((8, 8)).save("in/a.png", pnginfo=text)
    command("--format jpg")
    assert block in Path("out/a.jpg").read_bytes()


def test_a_copied_camera_file_s_exif_does_not_move(command):
    dots = RATIONAL, struct.pack("<II", 72, 1)
    block = exif_block(camera_tags() | {Base.XResolution: dots, Base.YResolution: dots})
    Path("in/a.jpg").write_bytes(data := b"\xff\xd8" + segment(0xE1, block) + small_jpeg()[20:])
    command("--format jpg")
    assert Path("out/a.jpg").read_bytes() == data
