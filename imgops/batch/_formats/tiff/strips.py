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
    planes, _, height, width, channels = page.shaped
    stored, count = page.dtype.newbyteorder(page.parent.byteorder), min(page.rowsperstrip, height)
    rows, decompress = (
        out.reshape(planes, height, -1),
        tifffile.TIFF.DECOMPRESSORS[page.compression],
    )
    room, reading = count * width * channels * stored.itemsize, threading.Lock()

    def fill(segments: list[tuple[int, int, int]]) -> None:
        for index, offset, length in segments:
            plane, number = divmod(index, -(-height // count))
            strip = rows[plane, number * count :][:count]
            with reading:
                file.seek(offset)
                coded = file.read(length)
            with integrity.reading():
                data = decompress(coded, out=room)
            if len(data) < strip.nbytes:
                raise damaged("a part of its picture is missing")
            samples = np.frombuffer(data, stored, strip.size).reshape(strip.shape)
            if page.predictor == PREDICTOR.NONE:
                strip[...] = samples
            else:
                native = samples.astype(strip.dtype, copy=False).view(np.uint8)
                kernels.predictor.undo(strip.view(np.uint8), native, channels, stored.itemsize)

    segments, step = integrity.segments_of(page), max(1, _TASK_BYTES // room)
    in_parallel(fill, [segments[at : at + step] for at in range(0, len(segments), step)])
