"""Leaving out where a picture was taken."""

import re
from dataclasses import replace

from PIL.ExifTags import GPS, IFD, Base

from imgops.batch._document import Notify, Remark, iptc, maker_notes, xmp_packet
from imgops.batch._document.exif import MAIN, MAKER_NOTE, Exif, Field, Key
from imgops.batch._document.metadata import Extra, ExtraKey, Metadata, Text
from imgops.batch._terms import term

# Names of XMP properties and of texts. The address of an author or a licensor is not among them.
_PLACE = re.compile(
    r"gps|(?<!speed)latitude|longt?itude|altitude|(?<!subject)(?<!al)location|locality|province"
    r"|^(city|state|country.*|worldregion|landmark|place(name)?|coverage|spatial)$"
    r"|^(lat|lng|long?|coordinates|geo(?!metr).*)$",
    re.IGNORECASE,
)
_PLACE_SPACES = re.compile(r"drone|dji\.com|parrot\.com|autel|skydio|yuneec|sensefly|wgs84|georss")
_PLACE_LINE = re.compile(
    rb"\s*(\$GP(GGA|RMC),|([\w-]+:)?(gps[\w ]*|latitude|longitude|location|city|country)\s*[:=])",
    re.IGNORECASE,
)
_WHOLE_NAMES = b"city state country worldr landm place cover spatial coord geo lat lng lon".split()
# A packet that has none of these has none of the above, and need not be parsed.
_HINTS = [
    *b"gps titude gitude location locality province \0".split(),
    *(start + word for start in (b":", b"<") for word in _WHOLE_NAMES),
    *_PLACE_SPACES.pattern.replace("\\", "").encode().split(b"|"),
]
# A GPS directory's entry for the latitude, in both byte orders; and positions written as text.
_POSITIONS = (b"\2\0\5\0\3\0\0\0", b"\0\2\0\5\0\0\0\3", b"atitude", b"$GPGGA", b"$GPRMC", b"GPS_")
# What an unknown block may embed, and the makers whose own blocks hold a position.
_EMBEDDED = (b"II*\0", b"MM\0*", b"rdf:", b"8BIM", b"jumb", b"ftyp", b"GPS", b"FLIR", b"GoPro")
_COPIED_BLOCKS = ("MakerNote", "ExtensibleMetadataPlatform")
_COMPRESSED_EXIF = (b"zXIf", b"zxIf")
_UNKNOWN = (ExtraKey.JPEG_SEGMENT, ExtraKey.PNG_CHUNK, ExtraKey.WEBP_CHUNK)
_XMP, _IPTC, _RESOURCES = ((MAIN, t) for t in (Base.XMLPacket, Base.IPTCNAA, Base.ImageResources))
_COORDINATES: set[Key] = {(IFD.GPSInfo, tag) for tag in GPS if tag != GPS.GPSVersionID}
_COORDINATES |= {(MAIN, tag) for tag in (33922, 34264, 34735, 34736, 34737)}  # from a GeoTIFF


def removed(metadata: Metadata, notify: Notify) -> Metadata:
    xmp = metadata.xmp and _from_xmp(metadata.xmp)
    if xmp is None:
        notify("XMP dropped: it is damaged")
    rest = replace(
        metadata,
        xmp=xmp or b"",
        iptc=metadata.iptc and iptc.without_places(metadata.iptc),
        text=tuple(filter(None, map(_from_text, metadata.text))),
        extras=_from_extras(metadata.extras),
    )
    exif, had_place = _from_exif(metadata.exif) if metadata.exif else (metadata.exif, False)
    if had_place or rest != metadata:
        keep = term("metadata='keep'")
        notify(Remark(f"the location was left out; {keep} keeps it"))
    return replace(rest, exif=exif)


def _names_place(space: str, name: str) -> bool:
    return bool(_PLACE.search(name) or _PLACE_SPACES.search(space.lower()))


def _from_xmp(packet: bytes) -> bytes | None:
    lower = packet.rstrip(b"\0 \r\n").lower()
    if not any(hint in lower for hint in _HINTS):
        return packet
    return xmp_packet.without(packet, _names_place)


def _shows_position(data: bytes) -> bool:
    return any(mark in data for mark in _POSITIONS)


def _from_exif(exif: Exif) -> tuple[Exif, bool]:
    """Also tell whether it had a place. A camera with no fix still writes a GPS version."""
    fields = {
        key: each
        for key, each in exif.fields.items()
        if key[0] != IFD.GPSInfo and key not in _COORDINATES
    }
    had_place = any(any(exif.text(key)) for key in _COORDINATES.intersection(exif.fields))
    for key in fields.keys() & {MAKER_NOTE, _XMP, _IPTC, _RESOURCES}:
        before = fields.pop(key)
        if data := _from_field(key, before, exif):
            fields[key] = before._replace(data=data.ljust(len(before.data), b"\0"))
        had_place |= data.rstrip(b"\0") != before.data.rstrip(b"\0")
    # Only a maker note has a use for bytes that no tag claims, and they may be a former directory.
    keeps_rest = MAKER_NOTE in fields and not (exif.is_damaged or _shows_position(exif.unclaimed))
    return replace(exif, fields=fields, unclaimed=exif.unclaimed * keeps_rest), had_place


def _from_field(key: Key, field: Field, exif: Exif) -> bytes:
    if key == _XMP:
        packet = _from_xmp(field.data) or b""
        return packet if field.length == len(field.data) or packet == field.data else b""
    if key == _IPTC:
        return iptc.without_places(field.data)
    if key == _RESOURCES:
        return iptc.as_resource(iptc.without_places(iptc.in_resources(field.data)))
    if _shows_position(field.data):
        return b""
    return maker_notes.without_places(field, exif.text((MAIN, Base.Make)), exif.order)


def _from_text(text: Text) -> Text | None:
    """ImageMagick names a text after the tag that it copies, and keeps any block in hexadecimal."""
    key = text.key.decode("latin-1")
    space, _, name = key.rpartition(":")
    if _names_place(space, name.replace(" ", "")) or name in _COPIED_BLOCKS:
        return None
    if space.lower() == "iptc:2" and name.isdecimal() and int(name) in iptc.PLACE_NUMBERS:
        return None
    if key.startswith("Raw profile type"):
        return None  # the kinds that can be edited are not among the texts
    if b"<rdf:RDF" in text.value:
        return text._replace(value=packet) if (packet := _from_xmp(text.value)) else None
    # A comment may list such texts, one to a line.
    lines = text.value.split(b"\n")
    kept = [line for line in lines if not _PLACE_LINE.match(line)]
    return text._replace(value=b"\n".join(kept)) if kept else None


def _from_extras(extras: tuple[Extra, ...]) -> tuple[Extra, ...]:
    """A block may span several parts of one name. They cannot be edited, so all of them go."""
    names = {
        extra.name
        for extra in extras
        if extra.key in _UNKNOWN and extra.data and _may_hold_place(*extra.data[:2])
    }
    extras = tuple(each._replace(data=None) if each.name in names else each for each in extras)
    is_map = any(each.key == ExtraKey.GEOTIFF for each in extras)
    return extras if is_map else tuple(map(_from_private_tags, extras))


def _from_private_tags(extra: Extra) -> Extra:
    if extra.key != ExtraKey.TIFF_TAGS or not extra.data:
        return extra
    places = [tag for tag, field in extra.data.items() if field and _shows_position(field.data)]
    return extra._replace(data=extra.data | dict.fromkeys(places)) if places else extra


def _may_hold_place(name: object, body: bytes) -> bool:
    if name in _COMPRESSED_EXIF or _shows_position(body):
        return True
    return any(mark in body for mark in (*_EMBEDDED, b"City", b"Country", b"Location"))
