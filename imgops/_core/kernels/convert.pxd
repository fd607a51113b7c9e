# Between any sample type and the few types that general arithmetic is done in.

from libc.math cimport NAN
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from .halves cimport narrow_to_halves, widen_halves
from .raster cimport FLOAT, SIGNED, Rows


ctypedef fused wide_t:
    int64_t
    float
    double


ctypedef fused stored_t:
    uint8_t
    int8_t
    uint16_t
    int16_t
    uint32_t
    int32_t
    float
    double


cdef enum:
    HALF_PIECE = 256


cdef inline int64_t lowest(const Rows* rows) noexcept nogil:
    """Of an integer type."""
    return -(<int64_t>1 << 8 * rows.sample_bytes - 1) if rows.kind == SIGNED else 0


cdef inline int64_t highest(const Rows* rows) noexcept nogil:
    return (<int64_t>1 << 8 * rows.sample_bytes) - 1 + lowest(rows)


cdef inline void cast_up(wide_t* values, const stored_t* samples, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        values[i] = <wide_t>samples[i]


cdef inline void cast_down(
    stored_t* samples, const wide_t* values, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(count):
        if stored_t is float or stored_t is double:
            samples[i] = <stored_t>values[i] if values[i] == values[i] else <stored_t>NAN
        else:
            samples[i] = <stored_t><int32_t>values[i]


cdef inline void widen(
    wide_t* values, const void* samples, const Rows* like, Py_ssize_t count
) noexcept nogil:
    cdef float floats[HALF_PIECE]
    cdef Py_ssize_t piece, done = 0, size = like.sample_bytes
    if like.kind == FLOAT and size == 2:
        while done < count:
            piece = min(count - done, HALF_PIECE)
            if wide_t is float:
                widen_halves(values + done, <const uint16_t*>samples + done, piece)
            else:
                widen_halves(floats, <const uint16_t*>samples + done, piece)
                cast_up(values + done, <const float*>floats, piece)
            done += piece
    elif like.kind == FLOAT and size == 4:
        cast_up(values, <const float*>samples, count)
    elif like.kind == FLOAT:
        cast_up(values, <const double*>samples, count)
    elif like.kind == SIGNED and size == 1:
        cast_up(values, <const int8_t*>samples, count)
    elif like.kind == SIGNED and size == 2:
        cast_up(values, <const int16_t*>samples, count)
    elif like.kind == SIGNED:
        cast_up(values, <const int32_t*>samples, count)
    elif size == 1:
        cast_up(values, <const uint8_t*>samples, count)
    elif size == 2:
        cast_up(values, <const uint16_t*>samples, count)
    else:
        cast_up(values, <const uint32_t*>samples, count)


cdef inline void narrow(
    void* samples, const Rows* like, const wide_t* values, Py_ssize_t count
) noexcept nogil:
    """For an integer type the values must be whole and fit in int32; they wrap to its width."""
    cdef float floats[HALF_PIECE]
    cdef Py_ssize_t piece, done = 0, size = like.sample_bytes
    if like.kind == FLOAT and size == 2:
        while done < count:
            piece = min(count - done, HALF_PIECE)
            cast_down(<float*>floats, values + done, piece)
            narrow_to_halves(<uint16_t*>samples + done, floats, piece)
            done += piece
    elif like.kind == FLOAT and size == 4:
        cast_down(<float*>samples, values, count)
    elif like.kind == FLOAT:
        cast_down(<double*>samples, values, count)
    elif size == 1:
        cast_down(<uint8_t*>samples, values, count)
    elif size == 2:
        cast_down(<uint16_t*>samples, values, count)
    else:
        cast_down(<int32_t*>samples, values, count)
