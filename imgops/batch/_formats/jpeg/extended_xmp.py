"""XMP that is too long for one segment (XMP specification, part 3, 1.1.3.1)."""

import hashlib
import struct

from imgops.batch._document import xmp_packet

_POINTER = "http://ns.adobe.com/xmp/note/", "HasExtendedXMP"
_HEAD = struct.Struct(">32sII")  # the whole's digest and length, and this piece's offset
_ROOM = 65400


def split(packet: bytes) -> tuple[bytes, list[bytes]]:
    """Return the standard packet, with as many properties as fit, and the pieces of the whole."""
    if len(packet) <= _ROOM:
        return packet, []
    digest = hashlib.md5(packet, usedforsecurity=False).hexdigest().upper()
    if not (standard := xmp_packet.abridged(packet, _ROOM, _POINTER, digest)):
        return packet, []
    return standard, [
        _HEAD.pack(digest.encode(), len(packet), start) + packet[start : start + _ROOM]
        for start in range(0, len(packet), _ROOM)
    ]


def joined(standard: bytes, pieces: list[bytes]) -> bytes | None:
    """Return one packet with all the properties, or None if the pieces do not make one."""
    ours = sorted({piece for piece in pieces if piece[:32] in standard})
    whole = b"".join(piece[_HEAD.size :] for piece in ours)
    if len(ours) < len(set(pieces)) or len(whole) != int.from_bytes(ours[0][32:36]):
        return None
    return xmp_packet.merged(standard, whole, _POINTER)
