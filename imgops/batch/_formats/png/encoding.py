"""Filtering and deflating a picture's rows, in pieces that threads can share."""

import struct

import numpy as np
from PIL import Image

from imgops._core import spares
from imgops.batch import kernels
from imgops.batch._document.pictures import Array, Picture, size_of
from imgops.batch._formats import deflating
from imgops.batch._formats.parallel import in_parallel
from imgops.batch._formats.png.chunks import Chunk
from imgops.batch._formats.png.header import GREY, GREY_ALPHA, PALETTE, RGB, RGBA, Header

_PIECE_BYTES = 1 << 20


def encode(picture: Picture, effort: int) -> tuple[list[Chunk], list[bytes]]:
    """Return the header with any tables, and the pieces of the stream."""
    header, tables, samples = _described(picture)
    count = -(-header.height // max(1, round(header.height * header.row_bytes / _PIECE_BYTES)))

    def piece(top: int) -> deflating.Piece:
        above = _stored(samples[top - 1 : top])[0] if top else np.zeros(header.row_bytes, np.uint8)
        filtered = _filtered(_stored(samples[top : top + count]), above, header)
        return deflating.Piece.of(filtered, effort, is_last=top + count >= header.height)

    pieces = in_parallel(piece, range(0, header.height, count))
    return [header.chunk(), *tables], deflating.zlib_stream(pieces)


def _stored(samples: Array) -> Array:
    """Return rows of bytes in the file's order."""
    stored = np.ascontiguousarray(samples, samples.dtype.newbyteorder(">"))
    return stored.ravel().view(np.uint8).reshape(len(samples), -1)


def _filtered(rows: Array, above: Array, header: Header) -> Array:
    """Indices, text and drawings repeat themselves, which filters would hide."""
    filtered = spares.empty((len(rows), 1 + header.row_bytes), np.uint8)
    if header.colour_type != PALETTE and header.depth >= 8:
        kernels.png_rows.filter_rows(filtered, rows, above, header.pixel_bytes)
        with_filters, without = (
            len(deflating.QUICK.deflate(deflating.sample_of(each))) for each in (filtered, rows)
        )
        if with_filters < without:
            return filtered
    filtered[:, 0], filtered[:, 1:] = 0, rows
    return filtered


def _described(picture: Picture) -> tuple[Header, list[Chunk], Array]:
    """Return also the samples, with those of under 8 bits packed into bytes."""
    size, tables = size_of(picture), []
    clear = picture.info.get("transparency") if isinstance(picture, Image.Image) else None
    if isinstance(picture, Image.Image) and picture.mode == "P":
        return _indexed(picture, clear)
    if isinstance(picture, Image.Image) and picture.mode == "1":
        tables = [] if clear is None else [Chunk(b"tRNS", bytes([0, bool(clear)]))]
        return Header(*size, 1, GREY), tables, _packed(picture, "1")
    samples = np.atleast_3d(np.asarray(picture))
    kind = (GREY, GREY_ALPHA, RGB, RGBA)[samples.shape[2] - 1]
    if clear is not None and kind in (GREY, RGB):
        tables = [Chunk(b"tRNS", struct.pack(f">{samples.shape[2]}H", *np.atleast_1d(clear)))]
    return Header(*size, 8 * samples.itemsize, kind), tables, samples


def _indexed(image: Image.Image, clear: int | bytes | None) -> tuple[Header, list[Chunk], Array]:
    """An index may lie beyond its palette, and then stands for black."""
    colours = np.frombuffer(bytes(image.getpalette("RGBA") or ()), np.uint8).reshape(-1, 4)
    entries = max(len(colours), int(np.asarray(image).max()) + 1)
    depth = next(depth for depth in (1, 2, 4, 8) if entries <= 2**depth)
    tables = [Chunk(b"PLTE", colours[:, :3].tobytes().ljust(3 * entries, b"\0"))]
    if clear is None and image.has_transparency_data:
        clear = colours[:, 3].tobytes()
    if alphas := b"\xff" * clear + b"\0" if isinstance(clear, int) else clear:
        tables.append(Chunk(b"tRNS", alphas[:entries]))
    rows = _packed(image, "P" if depth == 8 else f"P;{depth}")
    return Header(*image.size, depth, PALETTE), tables, rows


def _packed(image: Image.Image, raw_mode: str) -> Array:
    return np.frombuffer(image.tobytes("raw", raw_mode), np.uint8).reshape(image.height, -1)
