"""A notice is only for what a person would miss, and only such a loss stops a job in place."""

import struct
from pathlib import Path

import pytest
from PIL import PngImagePlugin
from PIL.ExifTags import Base

from imgops import batch
from tests.batch import places
from tests.batch.specimens import (
    EXIF_IFD,
    LONG,
    SHORT,
    camera_tags,
    encoded,
    exif_block,
    photoshop_segment,
    resource,
    samsung_trailer,
    segment,
    xmp,
)
from tests.batch.support import load, photo, png_chunk

PICTURE = photo((64, 48))
PATH = resource(0x7D0, b"\0\6" + bytes(24))
TURNED = exif_block({Base.Orientation: (SHORT, b"\6\0")})


def jpeg(**options):
    return encoded(PICTURE, "JPEG", **options)


def with_second_picture(kind):
    data = encoded(PICTURE, "MPO", save_all=True, append_images=[PICTURE.reduce(2)])
    entry = data.index(b"\0\0\3\0", data.index(b"MPF\0") + 50) + 16
    return data[:entry] + struct.pack("<I", kind) + data[entry + 4 :]


def with_face(name=""):
    space = 'xmlns:rs="http://www.metadataworkinggroup.com/schemas/regions/"'
    face = f'<rs:RegionList><rdf:Bag><rdf:li rs:Type="Face" {name}/></rdf:Bag></rs:RegionList>'
    packet = xmp(space, f'<rs:Regions rdf:parseType="Resource">{face}</rs:Regions>')
    return jpeg(exif=TURNED, xmp=packet)


def png(*chunks):
    data = encoded(PICTURE, "PNG")
    return data[:33] + b"".join(png_chunk(*chunk) for chunk in chunks) + data[33:]


_SETTINGS = [resource(number, b"\0\1") for number in (0x3F3, 0x406, 0x41A, 0x421, 0x426, 0x2710)]
_VERSION = resource(0x404, b"\x1c\1\x5a\0\3\x1b%G\x1c\2\0\0\2\0\2")
_LOST_INTEROP = {EXIF_IFD: {0xA005: (LONG, b"\xff\xff\0\0"), Base.ColorSpace: (SHORT, b"\1\0")}}
ORDINARY = {
    "large preview.jpg": with_second_picture(0x010002) + bytes(99),
    "flashpix.jpg": jpeg(exif=exif_block(camera_tags()), extra=segment(0xE2, b"FPXR\0\0\1")),
    "broken interop.jpg": jpeg(exif=exif_block(_LOST_INTEROP)),
    "samsung.jpg": jpeg() + samsung_trailer(b"Image_UTC_Data1700000000000"),
    "faces.jpg": with_face(),
    "long xmp.jpg": jpeg(**places.extended(xmp(f'GCamera:hdrp_makernote="{"A" * 70000}"'))),
    "photoshop.jpg": jpeg(extra=photoshop_segment(_VERSION, resource(0x40A, b"\0"), *_SETTINGS)),
    "for the web.jpg": jpeg(extra=segment(0xEC, b"Ducky\0\1\0\4\0\0\0\x3c\0\0"), dpi=(72, 72)),
    "server.jpg": jpeg(comment="CREATOR: gd-jpeg v1.0 (using IJG JPEG v80), quality = 90"),
    "magick.png": png((b"bKGD", bytes(6)), (b"orNT", b"\1"), (b"tEXt", b"date:create\0today")),
    "moving.gif": encoded(PICTURE, "GIF", save_all=True, append_images=[PICTURE.rotate(9)]),
}
MISSED = {
    "HDR maps": with_second_picture(0),
    "video": with_second_picture(0x010002) + b"\0\0\0\x18ftypmp42" + bytes(99),
    "data after": jpeg() + samsung_trailer(b"SoundShot" * 999),
    "thermal": jpeg(extra=segment(0xE1, b"FLIR\0\1\0\0FFF\0")),
    "regions": with_face('rs:Name="Ada"'),
    "paths": jpeg(exif=TURNED, extra=photoshop_segment(PATH)),
    "depth map": jpeg(xmp=xmp('xmlns:d="http://ns.google.com/photos/1.0/depthmap/" d:Data="AA"')),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_an_ordinary_file_is_resized_in_silence(name):
    assert batch.convert(ORDINARY[name], [batch.Resize("50%")], format="webp").notices == ()
    Path("in", name).write_bytes(ORDINARY[name])
    (result,) = batch.run("in", None, [batch.Resize("50%")], in_place=True)
    assert (result.error, result.notices) == (None, ())


@pytest.mark.parametrize("loss", MISSED)
def test_a_file_that_would_lose_something_stays_untouched(loss):
    Path("in/a.jpg").write_bytes(MISSED[loss])
    (result,) = batch.run("in", None, [batch.Resize("50%")], in_place=True)
    assert loss in result.error
    assert Path("in/a.jpg").read_bytes() == MISSED[loss]


def test_what_stays_true_is_carried_through_a_resize():
    mark, settings = resource(0x40A, b"\1"), segment(0xEC, b"[picture info]\r\nZoom=1")
    source = jpeg(extra=photoshop_segment(PATH, mark) + settings)
    result = batch.convert(source, [batch.Resize("50%")])
    assert [part in result.data for part in (PATH, mark, settings)] == [True] * 3
    assert result.notices == ()


def test_long_xmp_goes_to_jpeg_and_back():
    packet = xmp(f'xmp:Nickname="{"é" * 70000}"')
    result = batch.convert(encoded(PICTURE, "WEBP", xmp=packet), format="jpg")
    Path("a.jpg").write_bytes(result.data)
    assert result.notices == ()
    assert b"Keeper" in load("a.jpg").info["xmp"]
    assert packet in batch.convert(result.data, format="webp").data


def test_a_gif_keeps_its_xmp():
    gif = batch.convert(jpeg(xmp=xmp()), format="gif").data
    assert xmp() in batch.convert(gif, [batch.Resize("50%")], format="webp").data


def test_a_long_text_does_not_cost_a_jpeg_its_copyright(command):
    texts = PngImagePlugin.PngInfo()
    texts.add_text("workflow", "x" * 70000)
    texts.add_text("Copyright", "Ada")
    PICTURE.save("in/a.png", pnginfo=texts)
    assert "notice" not in command("--format jpg").err
    assert load("out/a.jpg").getexif()[Base.Copyright] == "Ada"
    assert b"x" * 70000 in batch.convert(Path("out/a.jpg").read_bytes(), format="png").data
