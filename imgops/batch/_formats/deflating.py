"""Deflate for filtered samples, by whichever library's method suits them.

Noise has no repeats, and ISA-L codes it several times faster than zlib. A smooth picture is
smallest with only its runs matched. Text and drawings need zlib-ng's search for longer matches.
"""

import zlib
from typing import Any, NamedTuple

from isal import isal_zlib
from zlib_ng import zlib_ng

from imgops.batch._document.pictures import Array

_RAW = -zlib.MAX_WBITS
_SAMPLED_SHARE, _SAMPLED_STRETCHES, _SHORTEST_STRETCH = 20, 3, 1024
_SLACK = 1.06  # a quicker method may give this much more than the best
# The quick method's share of a sample. A search is cheap below the one, and vain above the other.
_BLANK, _NOISE = 0.08, 0.5


class Method(NamedTuple):
    library: Any
    level: int
    strategy: int = zlib.Z_DEFAULT_STRATEGY

    def deflate(self, data: Any, is_last: bool = True) -> bytes:
        """Without a header. Unless it is the last, another piece can follow it in one stream."""
        stream = self.library.compressobj(self.level, zlib.DEFLATED, _RAW, 8, self.strategy)
        coded: bytes = stream.compress(data)
        return coded + bytes(stream.flush(zlib.Z_FINISH if is_last else zlib.Z_SYNC_FLUSH))


QUICK, _RUNS = Method(isal_zlib, 2), Method(zlib_ng, 1, zlib.Z_RLE)


def deflate(data: Array, effort: int, is_last: bool = True) -> bytes:
    """`data` is contiguous bytes."""
    if effort <= 1:
        return QUICK.deflate(data, is_last)
    search = Method(zlib_ng, effort)
    if effort > 5:
        return min((each.deflate(data, is_last) for each in (search, _RUNS)), key=len)
    return _quickest_for(sample_of(data), search).deflate(data, is_last)


def _quickest_for(sample: bytes, search: Method) -> Method:
    quick = len(QUICK.deflate(sample))
    if quick < _BLANK * len(sample):
        return search._replace(level=search.level + 1)
    if quick > _NOISE * len(sample):
        return QUICK
    lengths = {QUICK: quick} | {each: len(each.deflate(sample)) for each in (_RUNS, search)}
    return next(each for each in lengths if lengths[each] <= _SLACK * min(lengths.values()))


def sample_of(data: Array) -> bytes:
    """Return some evenly spaced stretches of contiguous bytes."""
    if (gap := data.size // _SAMPLED_STRETCHES) <= _SHORTEST_STRETCH:
        return data.tobytes()
    stretches = data.ravel()[: gap * _SAMPLED_STRETCHES].reshape(-1, gap)
    return stretches[:, -max(_SHORTEST_STRETCH, gap // _SAMPLED_SHARE) :].tobytes()


class Piece(NamedTuple):
    """Deflated bytes, with the Adler-32 and the length of what they were."""

    coded: bytes
    checksum: int
    length: int

    @classmethod
    def of(cls, data: Array, effort: int, is_last: bool = True) -> "Piece":
        return cls(deflate(data, effort, is_last), isal_zlib.adler32(data.data), data.size)


def zlib_stream(pieces: list[Piece]) -> list[bytes]:
    """Add the header and the checksum of RFC 1950 to the first piece and the last."""
    low, high = 1, 0
    for _, checksum, length in pieces:
        high = (high + (checksum >> 16) + length * (low - 1)) % 65521
        low = (low + (checksum & 0xFFFF) - 1) % 65521
    stream = [piece.coded for piece in pieces]
    stream[0] = b"\x78\x9c" + stream[0]
    stream[-1] += (high << 16 | low).to_bytes(4)
    return stream
