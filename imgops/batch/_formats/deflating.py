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
_SAMPLED_SHARE, _SAMPLED_STRETCHES, _SHORTEST_STRETCH = 24, 6, 1024
# The quick method's length over that of runs alone. Between these, no kind of match gains much.
_FEW_REPEATS, _FEW_RUNS = 0.96, 1.06
_NOISY = 0.4  # of the length that is left


class Method(NamedTuple):
    library: Any
    level: int
    strategy: int = zlib.Z_DEFAULT_STRATEGY

    def deflate(self, data: Any, is_last: bool = True) -> bytes:
        """Without a header. Unless it is the last, another piece can follow it in one stream."""
        stream = self.library.compressobj(self.level, zlib.DEFLATED, _RAW, 8, self.strategy)
        coded: bytes = stream.compress(data)
        return coded + bytes(stream.flush(zlib.Z_FINISH if is_last else zlib.Z_SYNC_FLUSH))


QUICK, _RUNS = Method(isal_zlib, 1), Method(zlib_ng, 1, zlib.Z_RLE)


def deflate(data: Array, effort: int, is_last: bool = True) -> bytes:
    """`data` is contiguous bytes."""
    if effort <= 1:
        return QUICK.deflate(data, is_last)
    searching = Method(zlib_ng, effort)
    if effort > 5 or data.size < 4 * _SAMPLED_STRETCHES * _SHORTEST_STRETCH:
        return min((each.deflate(data, is_last) for each in (searching, _RUNS)), key=len)
    sample = sample_of(data)
    quick, runs = len(QUICK.deflate(sample)), len(_RUNS.deflate(sample))
    if quick > _FEW_RUNS * runs:
        return _RUNS.deflate(data, is_last)
    is_noise = quick > _FEW_REPEATS * runs and quick > _NOISY * len(sample)
    return (QUICK if is_noise else searching).deflate(data, is_last)


def sample_of(data: Array) -> bytes:
    """Return some evenly spaced stretches of contiguous bytes."""
    gap = data.size // _SAMPLED_STRETCHES
    length = min(gap, max(_SHORTEST_STRETCH, gap // _SAMPLED_SHARE))
    return data.ravel()[: gap * _SAMPLED_STRETCHES].reshape(-1, max(gap, 1))[:, :length].tobytes()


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
