"""Splitting a JPEG file at its markers (ITU-T T.81, annex B)."""

import re
from typing import NamedTuple

from imgops.batch import kernels
from imgops.batch._errors import damaged
from imgops.batch._formats.jpeg import trailer

START, END = b"\xff\xd8", b"\xff\xd9"
APP0, COMMENT = 0xE0, 0xFE
LONGEST_BODY = 65533

SCAN, RESTART_INTERVAL = 0xDA, 0xDD
FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_PROGRESSIVE_FRAMES = (0xC2, 0xCA)
_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd8\xff]")  # like libjpeg, pass over stray bytes


class Segment(NamedTuple):
    marker: int
    body: bytes
    scan: bytes | memoryview = b""  # the coded samples that follow a scan's header
    has_every_restart: bool = True

    @property
    def is_metadata(self) -> bool:
        is_colour_transform = self.marker == APP0 + 14 and self.body.startswith(b"Adobe")
        return self.marker == COMMENT or (self.marker >> 4 == 0xE and not is_colour_transform)

    @property
    def head(self) -> bytes:
        return bytes([0xFF, self.marker]) + (len(self.body) + 2).to_bytes(2) + self.body


class Parts(NamedTuple):
    data: bytes  # the whole file
    segments: list[Segment]
    end: int  # of the picture; a video or more pictures may follow
    had_end: bool = True  # if not, `data` was given the marker, and may have been cut


def restart(number: int) -> bytes:
    return bytes([0xFF, 0xD0 + number % 8])


def split(data: bytes, stops_at_scan: bool = False) -> Parts:
    if parts := _split(data, stops_at_scan):
        return parts
    # Some phones leave out the end marker. Zeros may stand for what a download never got.
    end = trailer.samsung_start(data)
    picture = data[:end].rstrip(b"\0")
    picture = picture + b"\0" if picture.endswith(b"\xff") and len(picture) < end else picture
    mended = picture.rstrip(b"\xff") + END
    parts = None if stops_at_scan else _split(mended + data[end:], False)
    if not (parts and parts.end == len(mended) and parts.segments and parts.segments[-1].scan):
        raise damaged()
    return parts._replace(had_end=False)


def _split(data: bytes, stops_at_scan: bool) -> Parts | None:
    segments: list[Segment] = []
    position = len(START)
    while match := _MARKER.search(data, position):
        marker, start = match[0][1], match.end()
        if match[0] == END:
            return Parts(data, segments, start)
        position = start + max(2, int.from_bytes(data[start : start + 2]))
        segment = Segment(marker, data[start + 2 : position])
        if marker == SCAN and stops_at_scan and position <= len(data):
            return Parts(data[:position], [*segments, segment], position)
        if marker == SCAN:
            end, has_every_restart = kernels.jpeg_scans.follow(data, position)
            if end < 0:
                break
            segment = Segment(
                marker, segment.body, memoryview(data)[position:end], has_every_restart
            )
            position = end
        segments.append(segment)
    return None


def require_whole(parts: Parts, components: list[int]) -> None:
    """Refuse a file that lacks scans or restart intervals, which libjpeg would fill with grey."""
    markers = {segment.marker for segment in parts.segments}
    scans = [segment for segment in parts.segments if segment.marker == SCAN]
    if not components or any(len(scan.body) < 3 for scan in scans):
        raise damaged("one of its headers is cut short")
    is_sequential = markers.isdisjoint(_PROGRESSIVE_FRAMES)
    begun: set[int] = set()
    # An encoder may leave out some coefficients of the later components, but so may a cut.
    finished = dict.fromkeys(components[: 1 if parts.had_end else None], 0)
    for body in (scan.body for scan in scans):
        first, last, bit_positions = (0, 63, 0) if is_sequential else body[-3:]
        begun.update(body[1:-3:2])
        for component in () if bit_positions & 0xF else finished.keys() & body[1:-3:2]:
            finished[component] += last - first + 1
    if min(finished.values()) < 64 or len(begun) < len(set(components)):
        raise damaged("some of its scans are missing")
    if RESTART_INTERVAL in markers and not all(scan.has_every_restart for scan in scans):
        raise damaged("a part of its picture is missing")
