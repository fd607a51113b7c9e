"""Finding the markers among a JPEG's coded samples (ITU-T T.81, B.1.1), without the GIL."""

from libc.stdint cimport uint8_t


cdef enum:
    BLOCK = 128  # bytes that are ruled out at once
    FIRST_RESTART = 0xD0
    RESTARTS = 8


cdef inline uint8_t code_at(const uint8_t[::1] data, Py_ssize_t at) noexcept nogil:
    """The byte after a 0xFF, or 0. There is no branch, so that a loop of these vectorises."""
    return -(data[at] == 0xFF) & data[at + 1]


cdef inline bint is_restart(uint8_t code) noexcept nogil:
    return FIRST_RESTART <= code < FIRST_RESTART + RESTARTS


cdef inline Py_ssize_t next_code(const uint8_t[::1] data, Py_ssize_t start) noexcept nogil:
    """The place of the next 0xFF that is not followed by 0, or -1."""
    cdef Py_ssize_t at
    cdef uint8_t codes
    while start + BLOCK < data.shape[0]:
        codes = 0
        for at in range(start, start + BLOCK):
            codes |= code_at(data, at)
        if codes:
            break
        start += BLOCK
    for at in range(start, data.shape[0] - 1):
        if code_at(data, at):
            return at
    return -1


def follow(const uint8_t[::1] data not None, size_t start):
    """Return the place of the marker that ends a scan, or -1; and whether no restart is missing."""
    cdef Py_ssize_t at = start - 1, restarts = 0
    cdef bint is_in_order = True
    cdef uint8_t code
    with nogil:
        while True:
            at = next_code(data, at + 1)
            if at < 0:
                break
            code = data[at + 1]
            if is_restart(code):
                is_in_order &= code == FIRST_RESTART + restarts % RESTARTS
                restarts += 1
            elif 1 < code < 0xFF:  # 1 is reserved, and 0xFF is padding
                break
    return at, is_in_order
