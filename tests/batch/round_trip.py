"""Each kind of content, put into and taken out of each format by other code than ours."""

import io
import re
import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageSequence, PngImagePlugin
from PIL.ExifTags import Base

from imgops import batch
from tests.batch import profiles, specimens
from tests.batch.specimens import ASCII, EXIF_IFD, INTEROP_IFD, RATIONAL, SHORT, exif_block
from tests.batch.support import needs_avif, png_chunk

FORMATS = ("jpg", "png", "tif", "webp", "avif", "heic", "gif", "bmp")
POLICIES = ("keep", "web", "none")
SIZE, COLOUR, DEEP_GREY = (64, 64), (200, 80, 60), 32960  # 8 bits miss it by 64
FRAME_COLOURS = [COLOUR, (0, 0, 200), (250, 250, 250)]
MODEL, CITY, COMMENT, RIGHTS = b"Test camera", b"Timbuktu", b"A remark", b"Copyright Ada"

_WITH_BLOCKS = "jpg png tif webp avif heic"
HOLDERS = {
    "frames": "png tif webp avif heic gif",
    "alpha": "png tif webp avif heic gif",
    "depth": "png tif avif heic",
    "profile": _WITH_BLOCKS,
    "colour tag": "png avif heic",
    "HDR tag": "png avif heic",
    "EXIF colour": "jpg png webp",
    "gamma": "png",
    "primaries": "png tif",
    "resolution": "jpg png tif bmp webp avif heic",
    "EXIF": _WITH_BLOCKS,
    "copyright": _WITH_BLOCKS,
    "XMP": _WITH_BLOCKS,
    "IPTC": "jpg png tif",
    "text": "jpg png gif",
}
ROWS = [
    pytest.param(content, source, marks=[needs_avif] * (source == "avif"))
    for content, holders in HOLDERS.items()
    for source in holders.split()
]
# What a notice must mention, if the content is neither kept nor converted.
NAMED_AS = {
    "frames": "other pictures",
    "alpha": "flattened",
    "depth": "reduced to",
    "profile": "profile",
    "colour tag": "colour tag",
    "HDR tag": "colour tag",
    "EXIF colour": "profile",
    "gamma": "gamma",
    "primaries": "primary colours",
    "copyright": "EXIF",
}
PRIVATE = {"EXIF": MODEL, "XMP": b"Keeper", "IPTC": CITY, "text": COMMENT}
IN_SRGB = {"profile": (231, 79, 56), "EXIF colour": (231, 79, 56), "colour tag": (216, 69, 50)}
_TAGS = {"colour tag": (12, 13), "HDR tag": (9, 16)}
_PRIMARIES = (68000, 32000, 26500, 69000, 15000, 6000)


def make(content, suffix):
    path = Path(f"in/a.{suffix}")
    images = [Image.new("RGB", SIZE, colour) for colour in FRAME_COLOURS]
    del images[len(images) if content == "frames" else 1 :]
    if content == "alpha":
        images[0].putalpha(255)
        images[0].paste((0, 0, 0, 0), (32, 0, *SIZE))
    if content == "depth":
        _make_deep(path)
    elif suffix == "heic":
        container = pillow_heif.HeifFile()
        for image in images:
            container.add_from_pillow(image)
        container.save(path, quality=100, **_options(content, suffix))
    else:
        moving = (
            {"save_all": True, "append_images": images[1:], "duration": 50} if images[1:] else {}
        )
        quality = {"quality": 100} if suffix in ("jpg", "webp", "avif") else {}
        images[0].save(path, **moving, **quality, **_options(content, suffix))
    if content in _TAGS and suffix != "heic":
        data, tag = path.read_bytes(), _TAGS[content]
        chunk = png_chunk(b"cICP", bytes([*tag, 0, 1]))
        is_png = suffix == "png"
        path.write_bytes(
            data[:33] + chunk + data[33:] if is_png else specimens.with_colour_tag(data, *tag)
        )
    return path


def _make_deep(path):
    samples = np.full((*SIZE, 3), DEEP_GREY, np.uint16)
    if path.suffix == ".heic":
        pillow_heif.from_bytes("RGB;16", SIZE, samples.tobytes()).save(path, quality=100)
    elif path.suffix == ".avif":
        path.write_bytes(imagecodecs.avif_encode(samples >> 6, 100, bitspersample=10))
    else:
        imagecodecs.imwrite(path, samples)


def _options(content, suffix):
    chunks = PngImagePlugin.PngInfo()
    records = specimens.iptc(city=CITY)
    texts = {"EXIF": {Base.Model: MODEL}, "copyright": {Base.Copyright: RIGHTS}}
    match content, suffix:
        case "profile", _:
            return {"icc_profile": profiles.wide_gamut()}
        case "colour tag" | "HDR tag", "heic":
            return dict(
                zip(("color_primaries", "transfer_characteristics"), _TAGS[content], strict=True)
            )
        case "EXIF colour", _:
            mark = {Base.ColorSpace: (SHORT, b"\xff\xff"), INTEROP_IFD: {1: (ASCII, b"R03\0")}}
            return {"exif": exif_block({EXIF_IFD: mark})}
        case "gamma", _:
            chunks.add(b"gAMA", (100_000).to_bytes(4))
        case "primaries", "png":
            chunks.add(b"cHRM", struct.pack(">8I", 31270, 32900, *_PRIMARIES))
        case "primaries", "tif":
            return {"tiffinfo": {Base.PrimaryChromaticities: tuple(x / 1e5 for x in _PRIMARIES)}}
        case "resolution", "webp" | "avif" | "heic":
            dots = RATIONAL, struct.pack("<II", 300, 1)
            return {"exif": exif_block({Base.XResolution: dots, Base.YResolution: dots})}
        case "resolution", _:
            return {"dpi": (300, 300)}
        case "EXIF" | "copyright", "tif":
            return {"tiffinfo": texts[content]}
        case "EXIF" | "copyright", _:
            return {"exif": exif_block({t: (ASCII, v + b"\0") for t, v in texts[content].items()})}
        case "XMP", "png":
            chunks.add_itxt("XML:com.adobe.xmp", specimens.xmp())
        case "XMP", "tif":
            return {"tiffinfo": {Base.XMLPacket: specimens.xmp()}}
        case "XMP", _:
            return {"xmp": specimens.xmp()}
        case "IPTC", "jpg":
            return {"extra": specimens.photoshop_segment(specimens.resource(0x404, records))}
        case "IPTC", "png":
            text = f"\niptc\n{len(records):8}\n{records.hex()}\n"
            chunks.add_text("Raw profile type iptc", text, zip=True)
        case "IPTC", "tif":
            return {"tiffinfo": {Base.IPTCNAA: records}}
        case "text", "png":
            chunks.add_text("Comment", COMMENT.decode())
        case "text", _:
            return {"comment": COMMENT}
    return {"pnginfo": chunks} if suffix == "png" else {}


def cells(content, source, formats):
    """Convert a specimen in every way, with a step and without. Yield each policy and result."""
    path = make(content, source)
    for format in formats:
        for policy in POLICIES:
            for steps in ([batch.Multiply(1)], [])[: 1 + (format == source)]:
                output = f"{policy}-{len(steps)}"
                (result,) = batch.run(path, output, steps, format=format, metadata=policy)
                yield policy, result


def is_named(content, result):
    return any(NAMED_AS.get(content, content) in notice for notice in result.notices)


def opened(path):
    if path.suffix == ".heic":
        return [image.to_pillow() for image in pillow_heif.open_heif(path)]
    with Image.open(path) as image:
        exif = image.getexif().tobytes()
        found = [frame.copy() for frame in ImageSequence.Iterator(image)]
    found[0].info.setdefault("exif", exif)
    return found


def as_shown(image):
    if profile := image.info.get("icc_profile"):
        srgb = ImageCms.createProfile("sRGB")
        image = ImageCms.profileToProfile(image.convert("RGB"), io.BytesIO(profile), srgb)
    return image.convert("RGB").getpixel((8, 8))


def holds(content, path):
    """Tell whether a file has the content, as it was or converted."""
    data, images = path.read_bytes(), opened(path)
    first = images[0]
    match content:
        case "frames":
            colours = [as_shown(image) for image in images]
            return len(colours) == 3 and np.allclose(colours, FRAME_COLOURS, atol=8)
        case "alpha":
            return [first.convert("RGBA").getpixel((x, 8))[3] for x in (8, 56)] == [255, 0]
        case "depth":
            return abs(_deep_sample(path) - DEEP_GREY) < 48
        case "colour tag" | "HDR tag" if _has_tag(data, *_TAGS[content]):
            return np.allclose(as_shown(first), COLOUR, atol=5)
        case "profile" | "EXIF colour" | "colour tag":
            return np.allclose(as_shown(first), IN_SRGB[content], atol=5)
        case "HDR tag":
            return False
        case "gamma":
            return first.info.get("gamma") == 1
        case "primaries":
            in_tiff = path.suffix == ".tif" and Base.PrimaryChromaticities in first.getexif()
            return in_tiff or first.info.get("chromaticity", ())[2:3] == (0.68,)
        case "resolution":
            stated = first.getexif().get(Base.XResolution) or first.info.get("dpi", [0])[0]
            return round(stated) == 300
        case "copyright":
            return first.getexif().get(Base.Copyright) == RIGHTS.decode()
        case "EXIF":
            return first.getexif().get(Base.Model) == MODEL.decode()
    return mentions(path, PRIVATE[content])


def mentions(path, text):
    data = path.read_bytes()
    for match in re.finditer(rb"zTXt[^\0]*\0\0", data):
        data += zlib.decompressobj().decompress(data[match.end() :])
    return text in data or text.hex().encode() in data.replace(b"\n", b"")


def _has_tag(data, primaries, transfer):
    marks = (
        b"cICP" + bytes([primaries, transfer]),
        b"nclx" + struct.pack(">HH", primaries, transfer),
    )
    return any(mark in data for mark in marks)


def _deep_sample(path):
    if path.suffix == ".heic":
        # Before pillow-heif 1.1, an array does not keep its file's pixels alive.
        container = pillow_heif.open_heif(path, convert_hdr_to_8bit=False)
        samples = np.array(container)
    elif path.suffix == ".avif":
        samples = imagecodecs.avif_decode(path.read_bytes())
        samples = (
            samples << 16 - int(samples.max()).bit_length() if samples.itemsize > 1 else samples
        )
    elif path.suffix in (".png", ".tif"):
        samples = (tifffile if path.suffix == ".tif" else imagecodecs).imread(path)
    else:
        return 0
    return int(samples.flat[0]) if samples.itemsize > 1 else 0
