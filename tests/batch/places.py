"""Files that say where they were taken, in each of the ways that a file can."""

import struct

from PIL import PngImagePlugin
from PIL.ExifTags import GPS, Base

from tests.batch.specimens import (
    ASCII,
    EXIF_IFD,
    GPS_IFD,
    MAKER_NOTE,
    RATIONAL,
    UNDEFINED,
    camera_tags,
    directory,
    encoded,
    exif_block,
    iptc,
    photoshop_segment,
    resource,
    segment,
    xmp,
)
from tests.batch.support import photo

TOWN = b"Timbuktu"
LATITUDE = struct.pack("<6I", 16, 1, 46, 1, 123457, 10007)
POSITION = {GPS.GPSLatitudeRef: (ASCII, b"N\0"), GPS.GPSLatitude: (RATIONAL, LATITUDE)}
CREDITS = {Base.Artist: (ASCII, b"Ada Author\0"), Base.Copyright: (ASCII, b"Ada Rights\0")}
WITH_GPS = exif_block(camera_tags() | CREDITS | {GPS_IFD: POSITION})
_SPACES = (
    'xmlns:ps="http://ns.adobe.com/photoshop/1.0/" xmlns:dji="http://www.dji.com/drone-dji/1.0/" '
    'xmlns:core="http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/" '
    'xmlns:ext="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'xmlns:geo="http://www.w3.org/2003/01/geo/wgs84_pos#" '
)
PACKET = xmp(
    _SPACES + 'ps:City="Timbuktu" dji:AbsoluteAltitude="+123457" geo:lat="16.123457"',
    "<exif:GPSLatitude>16,46.123457N</exif:GPSLatitude><core:Location>Timbuktu</core:Location>"
    '<ext:LocationShown><rdf:Bag><rdf:li ext:City="Timbuktu"/></rdf:Bag></ext:LocationShown>'
    '<State xmlns="http://ns.adobe.com/photoshop/1.0/">Timbuktu</State>'
    '<!-- ps:Country="Timbuktu" -->',
)


def _note(make, note):
    tags = {
        Base.Make: (ASCII, make + b"\0"),
        EXIF_IFD: {MAKER_NOTE: lambda at: (UNDEFINED, note(at))},
    }
    return {"exif": exif_block(CREDITS | tags)}


def panasonic(town=TOWN, moved_by=0):
    tags = {0x51: (ASCII, b"LUMIX G 20\0"), 0x6D: (UNDEFINED, town.ljust(72, b"\0"))}
    return _note(
        b"Panasonic", lambda at: b"Panasonic\0\0\0" + directory(tags, at + 12 + moved_by, "<")
    )


def _nikon(_):
    tags = {0x39: (UNDEFINED, b"0100\1MLI\0" + TOWN.ljust(70, b"\0"))}
    return b"Nikon\0\2\x10\0\0MM\0*\0\0\0\x08" + directory(tags, 8, ">")


def _samsung(_):
    return directory({1: (UNDEFINED, b"0100"), 0x31: (ASCII, TOWN + b"\0")}, 0, "<")


def _texts(texts):
    info = PngImagePlugin.PngInfo()
    for key, value in texts.items():
        info.add_text(key, value, zip=True)
    return {"format": "PNG", "pnginfo": info}


def _raw(kind, block):
    return _texts({f"Raw profile type {kind}": f"\n{kind}\n{len(block):8}\n{block.hex()}\n"})


def _chunk(name, body):
    (info := PngImagePlugin.PngInfo()).add(name, body)
    return {"format": "PNG", "pnginfo": info}


def extended(packet):
    digest = "A" * 32
    head = b"http://ns.adobe.com/xmp/extension/\0" + digest.encode() + len(packet).to_bytes(4)
    starts = range(0, len(packet), 60000)
    pieces = (segment(0xE1, head + at.to_bytes(4) + packet[at : at + 60000]) for at in starts)
    return {"xmp": xmp(f'note:HasExtendedXMP="{digest}"'), "extra": b"".join(pieces)}


_RECORDS = iptc(author=b"Ada Author", city=TOWN)
_BOX = b"JP\0\1\0\0\0\1\0\0\0\x40jumb"
WAYS = {
    "EXIF": {"exif": WITH_GPS},
    "EXIF in WebP": {"format": "WEBP", "exif": WITH_GPS},
    "EXIF with no pointer": {"exif": WITH_GPS.replace(b"\x25\x88\4\0", b"\x26\x88\4\0")},
    "GeoTIFF in EXIF": {"exif": exif_block(CREDITS | {34737: (2, TOWN + b"|\0")})},
    "XMP in EXIF": {"exif": exif_block(CREDITS | {Base.XMLPacket: (1, PACKET)})},
    "Panasonic": panasonic(),
    "moved Panasonic": panasonic(moved_by=40),
    "Nikon": _note(b"NIKON", _nikon),
    "Samsung": _note(b"SAMSUNG", _samsung),
    "XMP": {"xmp": PACKET},
    "UTF-16 XMP": {"xmp": PACKET.decode().encode("utf-16-le")},
    "broken XMP": {"xmp": PACKET[:-30]},
    "extended XMP": extended(PACKET),
    "IPTC": {"extra": photoshop_segment(resource(0x404, _RECORDS))},
    "Photoshop": {
        "extra": photoshop_segment(resource(0x422, WITH_GPS[6:]), resource(0x424, PACKET))
    },
    "C2PA": {"extra": segment(0xEB, _BOX) + segment(0xEB, _BOX[:8] + TOWN)},
    "unknown segment": {"extra": segment(0xE5, WITH_GPS)},
    "unknown chunk": _chunk(b"prVt", PACKET),
    "texts": _texts({"exif:GPSLatitude": "16/1,123457/10007", "photoshop:City": "Timbuktu"}),
    "comment": {"comment": b"Title: Sand\nexif:GPSLatitude: 123457"},
    "raw EXIF": _raw("exif", WITH_GPS),
    "raw XMP": _raw("APP1", b"http://ns.adobe.com/xap/1.0/\0" + PACKET),
    "raw IPTC": _raw("iptc", _RECORDS),
    "raw unknown": _raw("APP5", b"maker\0" + TOWN),
}


def located(way):
    options = {"format": "JPEG", "exif": exif_block(CREDITS)} | WAYS[way]
    if way == "raw EXIF":
        del options["exif"]
    return encoded(photo((64, 48)), **options)


def traces(data):
    marks = TOWN, LATITUDE[12:22], b"123457"
    text = data.replace(b"\n", b"")
    return [mark for mark in marks if mark in data or mark.hex().encode() in text]
