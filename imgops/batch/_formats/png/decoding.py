"""Decoding a PNG's rows: ISA-L inflates a band of them, and it is unfiltered while it is cached."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import numpy as np
from isal import igzip_lib
from PIL import Image

from imgops._core import spares
from imgops.batch import kernels
from imgops.batch._document.pictures import Array, Picture, as_held, size_of, with_palette
from imgops.batch._errors import damaged
from imgops.batch._formats import checks
from imgops.batch._formats.parallel import in_order
from imgops.batch._formats.png.chunks import Chunk
from imgops.batch._formats.png.header import GREY, PALETTE, RGB, Header

# Adam7's passes: the first column and row, and the steps between them.
_PASSES = (
    *((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4)),
    *((0, 2, 2, 4), (1, 0, 2, 2), (0, 1, 1, 2)),
)
_GROUP_ROWS, _BAND_BYTES = 64, 1 << 18  # the kernel is fastest on whole groups
_FEWEST_SHARED_BYTES = 16 << 20
_INFLATER_ERROR: Any = igzip_lib.IsalError  # its stub takes the class for an instance


class _Inflater:
    def __init__(self, blocks: Iterable[bytes]) -> None:
        self._blocks = iter(blocks)
        self._stream = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_ZLIB)

    def read(self, length: int) -> bytes:
        """Return fewer bytes only at the end."""
        pieces = []
        while length and not self._stream.eof:
            block = next(self._blocks, None) if self._stream.needs_input else b""
            with checks.decoding((_INFLATER_ERROR,)):
                piece = self._stream.decompress(block or b"", length)
            if block is None and not piece:
                break
            pieces.append(piece)
            length -= len(piece)
        return b"".join(pieces)

    def finish(self, needs_checksum: bool) -> None:
        """Check the stream's own checksum if that comes next, and those of its chunks."""
        if not (self.read(1) or self._stream.eof) and needs_checksum:
            raise damaged("the checksum of its picture is missing")
        for _ in self._blocks:
            pass


def decode(header: Header, coded: Sequence[Chunk], blocks: Iterable[bytes]) -> Picture:
    """`coded` has the palette and the transparent colours, if there are any."""
    inflater = _Inflater(blocks)
    samples = (_interlaced if header.is_interlaced else _samples)(header, inflater)
    # Some programs leave it out, and viewers do not mind. Measurements are held to more.
    inflater.finish(needs_checksum=header.depth == 16)
    tables = dict(coded)
    clear = tables.get(b"tRNS")
    if header.colour_type == PALETTE:
        return _indexed(samples[..., 0], tables.get(b"PLTE"), clear)
    if header.colour_type in (GREY, RGB) and clear and len(clear) >= 2 * header.channels:
        return _keyed(samples, header, np.frombuffer(clear, ">u2", header.channels))
    if header.depth == 1:
        return Image.fromarray(samples[..., 0].view(bool))
    return as_held(_in_full_range(samples, header))


def _interlaced(header: Header, inflater: _Inflater) -> Array:
    shape = header.height, header.width, header.channels
    samples = np.empty(shape, np.uint16 if header.depth == 16 else np.uint8)
    for left, top, across, down in _PASSES:
        if (part := samples[top::down, left::across]).size:
            part[...] = _samples(Header(*size_of(part), *header[2:]), inflater)
    return samples


def _samples(header: Header, inflater: _Inflater) -> Array:
    """Return them as (H, W, C), each in a byte or two."""
    length = header.row_bytes
    rows, above = spares.empty((header.height, length), np.uint8), np.zeros(length, np.uint8)
    count = _GROUP_ROWS * max(1, _BAND_BYTES // (_GROUP_ROWS * length))
    bands = [rows[top : top + count] for top in range(0, header.height, count)]
    lengths = [band.size + len(band) for band in bands]
    # A large picture is inflated on another thread, which must be a single one to keep the order.
    helpers = int(rows.size >= _FEWEST_SHARED_BYTES)
    with closing(in_order(inflater.read, lengths, helpers, most_ahead=2)) as inflated:
        for band, data in zip(bands, inflated, strict=True):
            if len(data) < band.size + len(band):
                raise damaged("the end of its picture is missing")
            filtered = np.frombuffer(data, np.uint8).reshape(len(band), -1)
            if not kernels.png_rows.unfilter_rows(band, filtered, above, header.pixel_bytes):
                raise damaged("the filter of a row is unknown")
            above = band[-1].copy()
            if header.depth == 16:
                band.view(np.uint16)[...] = band.view(">u2")
    if header.depth < 8:  # Pillow unpacks indices, whatever they stand for
        size = header.width, header.height
        rows = np.asarray(Image.frombytes("P", size, rows.data, "raw", f"P;{header.depth}"))
    samples = rows.view(np.uint16) if header.depth == 16 else rows
    return samples.reshape(header.height, header.width, -1)


def _in_full_range(samples: Array, header: Header) -> Array:
    return samples * np.uint8(255 // (2**header.depth - 1)) if header.depth < 8 else samples


def _indexed(indices: Array, palette: bytes | None, alphas: bytes | None) -> Image.Image:
    if palette is None:
        raise damaged("its palette is missing")
    colours = np.frombuffer(palette, np.uint8, min(len(palette) // 3, 256) * 3)
    image = with_palette(indices, colours)
    if alphas := (alphas or b"")[:256]:
        is_single = alphas.strip(b"\xff") == b"\0"
        image.info["transparency"] = alphas.index(0) if is_single else alphas
    return image


def _keyed(samples: Array, header: Header, key: Array) -> Picture:
    """An Image can keep one clear colour of 8-bit RGB. Others become an alpha channel."""
    if (header.colour_type, header.depth) == (RGB, 8):
        image = Image.fromarray(samples)
        image.info["transparency"] = tuple(key.tolist())
        return image
    is_shown = (samples != key & 2**header.depth - 1).any(axis=2)
    alpha = is_shown * samples.dtype.type(np.iinfo(samples.dtype).max)
    return np.dstack([_in_full_range(samples, header), alpha])
