"""The names of places that cameras with GPS put in their maker notes, as ExifTool lists them."""

import struct

from imgops.batch._document.exif import Field

_PANASONIC = (0x67, 0x69, 0x6B, 0x6D, 0x6F, 0x80)
# By a note's first bytes: where its directory starts, and the tags.
_NOTES = {
    b"Panasonic\0": (12, _PANASONIC),
    b"LEICA\0\0\0": (8, _PANASONIC),
    b"LEICA CAMERA AG\0": (18, _PANASONIC),
    b"Nikon\0\2": (18, (0x39,)),
}
# By the camera's make, for a note that starts with its directory.
_BARE_NOTES = {b"NIKON": (0, (0x39,)), b"SAMSUNG": (0, (0x2F, 0x30, 0x31, 0x32))}
_SAMPLE_BYTES = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
_MOST_PADDING = 16


def without_places(note: Field, make: bytes, order: str) -> bytes:
    """Return the note with those names blanked, or nothing if they cannot be found in it."""
    data = note.data
    known = [layout for head, layout in _NOTES.items() if data.startswith(head)]
    known += [layout for name, layout in _BARE_NOTES.items() if make.upper().startswith(name)]
    if not known:
        return data
    start, tags = known[0]
    count = data[start : start + 2]
    if count.count(0) == 1:  # an editor may have changed the order of the block around it
        order = ">" if count[0] == 0 else "<"
    end = start + 2 + 12 * int.from_bytes(count, "big" if order == ">" else "little")
    if end > len(data):
        return data  # it is of another kind, with no directory
    values = [
        (tag, length * _SAMPLE_BYTES.get(type, 1), offset, start + 10 + 12 * index)
        for index, (tag, type, length, offset) in enumerate(
            struct.iter_unpack(order + "HHII", data[start + 2 : end])
        )
    ]
    # Offsets count from the block, from the note, or from a header in either. The first value
    # follows the directory, which tells which it is, unless an editor has moved the note.
    first = min((offset for _, length, offset, _ in values if length > 4 and offset), default=0)
    origins = (-note.offset, 0, 10, 12 - note.offset)
    origin = next((at for at in origins if 0 <= at + first - end <= _MOST_PADDING), None)
    blanked = bytearray(data)
    for _, length, offset, at in (value for value in values if value[0] in tags):
        if length > 4:
            if origin is None or not end <= origin + offset <= len(data) - length:
                return b""
            at = origin + offset
        if data[at : at + length].removeprefix(b"0100").strip(b"\0\1 -"):  # a version, and blanks
            blanked[at : at + length] = bytes(length)
    return bytes(blanked)
