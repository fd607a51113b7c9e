"""Arrays that show a stray read or write."""

import ctypes
import mmap
import os
import reprlib

import numpy as np

from imgops._core.kernels.raster import Raster, WritableRaster

_PAGE = mmap.PAGESIZE
_PADDING = 0xA5


def _protect(address, length, is_readable):
    place = ctypes.c_void_p(address), ctypes.c_size_t(length)
    if os.name == "nt":
        access, before = 2 if is_readable else 1, ctypes.c_ulong()  # PAGE_READONLY, PAGE_NOACCESS
        assert not length or ctypes.windll.kernel32.VirtualProtect(
            *place, access, ctypes.byref(before)
        )
    else:
        assert ctypes.CDLL(None).mprotect(*place, mmap.PROT_READ * is_readable) == 0


def fenced(array, at_end=True):
    """A read-only copy that touches an inaccessible page at its end, or at its start."""
    inner = -(-array.nbytes // _PAGE) * _PAGE
    memory = np.frombuffer(mmap.mmap(-1, inner + 2 * _PAGE), np.uint8)
    start = _PAGE + (inner - array.nbytes if at_end else 0)
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    copy.flags.writeable = False
    for offset, length, reads in (
        (0, _PAGE, False),
        (_PAGE, inner, True),
        (_PAGE + inner, _PAGE, False),
    ):
        _protect(memory.ctypes.data + offset, length, reads)
    return copy


def unaligned(array):
    """A copy that starts at an odd address."""
    copy = np.empty(array.nbytes + 1, "u1")[1:].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def call_padded(function, source, *args, expected, **kwargs):
    """Run an operation on a fenced input, into an output with padding round every row."""
    shape, dtype = expected.shape, expected.dtype
    rows = shape[0] if len(shape) > 1 else 1
    row_bytes = expected.nbytes // max(rows, 1)
    memory = np.full((rows + 2, row_bytes + 128), _PADDING, np.uint8)
    inside = memory[1:-1, 64:-64]
    out = inside.view(dtype).reshape(shape)
    at_end = bool(sum(source.shape) % 3)
    assert function(fenced(source, at_end), *args, out=out, **kwargs) is out
    result = out.copy()
    inside[...] = _PADDING
    assert (memory == _PADDING).all(), "wrote outside the output"
    return result


def assert_same_bits(actual, expected, note=""):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), note
    if actual.tobytes() != expected.tobytes():
        np.testing.assert_array_equal(actual, expected, err_msg=str(note))
        raise AssertionError(f"a zero or a NaN has other bits: {note}")


def assert_gives(expected, function, source, *args, **kwargs):
    actual = call_padded(function, source, *args, expected=expected, **kwargs)
    assert_same_bits(actual, expected, reprlib.repr((source.shape, source.dtype, args, kwargs)))


def raster_of(rows, channels):
    """For a kernel that is run directly. `rows` is (planes, height, samples in a row)."""
    kind = WritableRaster if rows.flags.writeable else Raster
    raster = kind((*rows.shape[:2], rows.shape[2] // channels, channels), rows.dtype)
    assert raster.attach(rows)
    return raster
