"""Decoding the usual kind of compressed page, and checking each strip in the same pass.

tifffile decodes all other kinds. It does not say that a strip is short, so those are decoded twice.
"""

import threading
from typing import Any, BinaryIO

import numpy as np
import tifffile
from tifffile import COMPRESSION, FILLORDER, PHOTOMETRIC, PREDICTOR

from imgops.batch import kernels
from imgops.batch._document.pictures import Array
from imgops.batch._errors import damaged
from imgops.batch._formats.parallel import in_parallel
from imgops.batch._formats.tiff import integrity

_TASK_BYTES = 1 << 19  # a thread takes strips of about this much at once


def are_usual(page: Any) -> bool:
    _, depth, _, _, channels = page.shaped
    return bool(
        page.compression in integrity.BYTE_STREAMS - {COMPRESSION.NONE}
        and (page.is_tiled, depth, page.fillorder) == (False, 1, FILLORDER.MSB2LSB)
        and page.predictor in (PREDICTOR.NONE, PREDICTOR.HORIZONTAL)
        and page.photometric != PHOTOMETRIC.YCBCR
        and page.bitspersample in (8, 16)
        and page.dtype.kind in "iu"
        and channels <= 4
        and all(page.databytecounts)
    )


def decode(page: Any, file: BinaryIO, out: Array) -> None:
    """`out` is contiguous, and has room for the page."""
    planes, _, height, _, channels = page.shaped
    rows, count = out.reshape(planes * height, -1), min(page.rowsperstrip, height)
    tops = [plane * height + top for plane in range(planes) for top in range(0, height, count)]
    tops.append(len(rows))
    stored, row_bytes = page.dtype.newbyteorder(page.parent.byteorder), rows[0].nbytes
    decompress, reading = tifffile.TIFF.DECOMPRESSORS[page.compression], threading.Lock()

    def read(offset: int, length: int) -> bytes:
        file.seek(offset)
        return file.read(length)

    def fill(segments: list[tuple[int, int, int]]) -> None:
        with reading:
            coded = [read(offset, length) for _, offset, length in segments]
        with integrity.reading():  # the last strip of a plane may be padded
            strips = [decompress(each, out=count * row_bytes) for each in coded]
        lengths = ((tops[index + 1] - tops[index]) * row_bytes for index, _, _ in segments)
        data = b"".join(strip[:length] for strip, length in zip(strips, lengths, strict=True))
        band = rows[tops[segments[0][0]] : tops[segments[-1][0] + 1]]
        if len(data) < band.nbytes:
            raise damaged("a part of its picture is missing")
        samples = np.frombuffer(data, stored).reshape(band.shape)
        if page.predictor == PREDICTOR.NONE:
            band[...] = samples
        else:
            native = samples.astype(band.dtype, copy=False).view(np.uint8)
            kernels.predictor.undo(band.view(np.uint8), native, channels, stored.itemsize)

    segments, step = integrity.segments_of(page), max(1, _TASK_BYTES // (count * row_bytes))
    in_parallel(fill, [segments[at : at + step] for at in range(0, len(segments), step)])
