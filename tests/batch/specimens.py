"""Metadata and files built by hand, as cameras and editors write them."""

import io
import struct
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from tests.batch.support import noise, png_chunk

ASCII, SHORT, LONG, RATIONAL, UNDEFINED, SRATIONAL = 2, 3, 4, 5, 7, 10
EXIF_IFD, GPS_IFD, INTEROP_IFD, MAKER_NOTE = 0x8769, 0x8825, 0xA005, 0x927C
SIZES = {1: 1, ASCII: 1, SHORT: 2, LONG: 4, RATIONAL: 8, UNDEFINED: 1, SRATIONAL: 8}


def directory(tags, start, order, next_offset=0):
    """Lay out {tag: (type, bytes), a nested dict, or a function of the offset} from `start`."""
    table, values = struct.pack(order + "H", len(tags)), b""
    for tag, value in sorted(tags.items()):
        offset = start + 6 + 12 * len(tags) + len(values)
        if isinstance(value, dict):
            table += struct.pack(order + "HHII", tag, LONG, 1, offset)
            values += directory(value, offset, order)
            continue
        type, data = value(offset) if callable(value) else value
        table += struct.pack(order + "HHI", tag, type, len(data) // SIZES[type])
        table += data.ljust(4, b"\0") if len(data) <= 4 else struct.pack(order + "I", offset)
        values += b"" if len(data) <= 4 else data + bytes(len(data) % 2)
    return table + struct.pack(order + "I", next_offset) + values


def exif_block(tags, order="<", thumbnail=b""):
    header = (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8)
    end = 8 + len(directory(tags, 8, order))
    block = header + directory(tags, 8, order, end if thumbnail else 0)
    if thumbnail:
        numbers = {0x201: end + 30, 0x202: len(thumbnail)}
        pointers = {tag: (LONG, struct.pack(order + "I", n)) for tag, n in numbers.items()}
        block += directory(pointers, end, order) + thumbnail
    return b"Exif\0\0" + block


def read_tags(block, offset=None):
    """Return {tag: (type, bytes)} for a block's main directory and those under it, flattened."""
    block = block.removeprefix(b"Exif\0\0")
    order, tags = "<" if block[:2] == b"II" else ">", {}
    offset = offset or struct.unpack_from(order + "I", block, 4)[0]
    for index in range(struct.unpack_from(order + "H", block, offset)[0]):
        entry = offset + 2 + 12 * index
        tag, type, count, pointer = struct.unpack_from(order + "HHII", block, entry)
        length = count * SIZES[type]
        start = pointer if length > 4 else entry + 8
        if tag in (EXIF_IFD, GPS_IFD, INTEROP_IFD):
            tags |= read_tags(block, pointer)
        else:
            tags[tag] = type, block[start : start + length]
        if tag == MAKER_NOTE:  # Canon's is a directory whose offsets count from the block's start
            tags["note"] = read_tags(block, start)
    return tags


def camera_tags(order="<", preview=b""):
    note = {6: (ASCII, b"IMG:Test camera JPEG\0"), 9: (ASCII, b"Ada the owner\0")}
    comment = "Żółć".encode("utf-16-le" if order == "<" else "utf-16-be")
    return {
        0x010F: (ASCII, b"Canon\0"),
        0x0110: (ASCII, b"Canon Test\0"),
        0x8298: (ASCII, "© Ada\0".encode()),
        EXIF_IFD: {
            0x9204: (SRATIONAL, struct.pack(order + "ii", 0, 3)),
            0x9203: (SRATIONAL, struct.pack(order + "ii", -150, 100)),
            0x9286: (UNDEFINED, b"UNICODE\0" + comment),
            MAKER_NOTE: lambda offset: (UNDEFINED, directory(note, offset, order) + preview),
        },
    }


def xmp(attributes="", elements=""):
    spaces = {
        "dc": "http://purl.org/dc/elements/1.1/",
        "xmp": "http://ns.adobe.com/xap/1.0/",
        "img": "http://ns.adobe.com/xap/1.0/g/img/",
        "note": "http://ns.adobe.com/xmp/note/",
        "exif": "http://ns.adobe.com/exif/1.0/",
        "tiff": "http://ns.adobe.com/tiff/1.0/",
        "GCamera": "http://ns.google.com/photos/1.0/camera/",
        "GPano": "http://ns.google.com/photos/1.0/panorama/",
    }
    declared = " ".join(f'xmlns:{prefix}="{space}"' for prefix, space in spaces.items())
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f'<rdf:Description rdf:about="" {declared} xmp:Label="Keeper" {attributes}>{elements}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def iptc(**values):
    numbers = {"author": 80, "city": 90, "copyright": 116}
    return b"".join(
        struct.pack(">3BH", 0x1C, 2, numbers[name], len(value)) + value
        for name, value in values.items()
    )


def resource(number, data):
    return struct.pack(">4sH2xI", b"8BIM", number, len(data)) + data + bytes(len(data) % 2)


def segment(marker, body):
    return struct.pack(">2BH", 0xFF, marker, len(body) + 2) + body


def photoshop_segment(*resources):
    return segment(0xED, b"Photoshop 3.0\0" + b"".join(resources))


def encoded(image, format, **options):
    buffer = io.BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def small_jpeg(seed=0):
    return encoded(Image.fromarray(noise(8, 8, 3, seed=seed)), "JPEG")


def write_apng(path, size, patches):
    """Each patch is RGBA samples, a corner, a disposal and a blend."""
    data = png_chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 6, 0, 0, 0))
    data += png_chunk(b"acTL", struct.pack(">II", len(patches), 0))
    for index, (samples, corner, disposal, blend) in enumerate(patches):
        number, shape = max(0, 2 * index - 1), samples.shape[1::-1]
        control = struct.pack(">5I2H2B", number, *shape, *corner, 1, 10, disposal, blend)
        rows = zlib.compress(b"".join(b"\0" + row.tobytes() for row in samples))
        data += png_chunk(b"fcTL", control)
        data += (
            png_chunk(b"fdAT", (2 * index).to_bytes(4) + rows)
            if index
            else png_chunk(b"IDAT", rows)
        )
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + data + png_chunk(b"IEND", b""))


def with_colour_tag(avif, primaries, transfer):
    start = avif.index(b"colrnclx") + 8
    return avif[:start] + struct.pack(">HH", primaries, transfer) + avif[start + 4 :]


def with_property(avif, name, body):
    """Add an essential property to the only item of an AVIF file from libavif."""
    data, box = bytearray(avif), struct.pack(">I4s", len(body) + 8, name) + body

    def grow(position, by):
        struct.pack_into(">I", data, position, int.from_bytes(data[position : position + 4]) + by)

    ipco, ipma = data.index(b"ipco") - 4, data.index(b"ipma") - 4
    count, position = 0, ipco + 8
    while position < ipma:
        count, position = count + 1, position + int.from_bytes(data[position : position + 4])
    for container in (b"meta", b"iprp"):
        grow(data.index(container) - 4, len(box) + 1)
    grow(data.index(b"iloc") + 18, len(box) + 1)  # the offset of the coded picture
    grow(ipco, len(box))
    end = ipma + int.from_bytes(data[ipma : ipma + 4])
    grow(ipma, 1)
    data[ipma + 18] += 1
    return bytes(data[:ipma] + box + data[ipma:end] + bytes([0x80 | count + 1]) + data[end:])


def write_stk(path, planes):
    """MetaMorph describes one plane, and counts the others in a private tag."""
    count, height, width = planes.shape
    numbers = {256: width, 257: height, 258: 16, 259: 1, 262: 1, 273: 8, 277: 1, 278: height}
    numbers[279] = planes[0].nbytes
    start = 8 + planes.nbytes
    times = start + 6 + 12 * (len(numbers) + 2)
    entries = [struct.pack("<HHII", tag, LONG, 1, value) for tag, value in numbers.items()]
    entries.append(struct.pack("<HHII", 33628, LONG, 1, times + 24 * count))
    entries.append(struct.pack("<HHII", 33629, RATIONAL, count, times))
    table = struct.pack("<H", len(entries)) + b"".join(entries) + bytes(4)
    details = np.tile(np.uint32([1, 1, 2451545, 0, 2451545, 0]), count).tobytes() + bytes(8)
    Path(path).write_bytes(
        b"II*\0" + start.to_bytes(4, "little") + planes.tobytes() + table + details
    )


def samsung_trailer(block):
    listing = b"SEFH" + struct.pack("<II2xHII", 106, 1, 0xA01, len(block), len(block))
    return block + listing + struct.pack("<I", len(listing)) + b"SEFT"
