# Between any sample type and the few types that general arithmetic is done in.

from libc.math cimport NAN
from libc.stdint cimport int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t

from .halves cimport narrow_to_halves, widen_halves
from .raster cimport FLOAT, SIGNED, Raster
from .views cimport borrow, const_view_as, view_as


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


cdef inline int64_t lowest(Raster like) noexcept nogil:
    """Of an integer type."""
    return -(<int64_t>1 << 8 * like.sample_bytes - 1) if like.kind == SIGNED else 0


cdef inline int64_t highest(Raster like) noexcept nogil:
    return (<int64_t>1 << 8 * like.sample_bytes) - 1 + lowest(like)


cdef inline void cast_up(wide_t[::1] values, const stored_t[::1] samples) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(samples.shape[0]):
        values[i] = <wide_t>samples[i]


cdef inline void cast_down(stored_t[::1] samples, const wide_t[::1] values) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(samples.shape[0]):
        if stored_t is float or stored_t is double:
            samples[i] = <stored_t>values[i] if values[i] == values[i] else <stored_t>NAN
        else:
            samples[i] = <stored_t><int32_t>values[i]


cdef inline void cast_up_halves(wide_t[::1] values, const uint16_t[::1] halves) noexcept nogil:
    cdef float floats[HALF_PIECE]
    cdef Py_ssize_t piece, done = 0
    if wide_t is float:
        widen_halves(values, halves)
    else:
        while done < halves.shape[0]:
            piece = min(halves.shape[0] - done, HALF_PIECE)
            widen_halves(borrow(&floats[0], piece), halves[done:done + piece])
            cast_up(values[done:], borrow(&floats[0], piece))
            done += piece


cdef inline void cast_down_halves(uint16_t[::1] halves, const wide_t[::1] values) noexcept nogil:
    cdef float floats[HALF_PIECE]
    cdef Py_ssize_t piece, done = 0
    while done < halves.shape[0]:
        piece = min(halves.shape[0] - done, HALF_PIECE)
        cast_down(borrow(&floats[0], piece), values[done:])
        narrow_to_halves(halves[done:], borrow(&floats[0], piece))
        done += piece


cdef inline void widen(wide_t[::1] values, const uint8_t[::1] samples, Raster like) noexcept nogil:
    """Convert all the samples, which have the raster's type."""
    cdef Py_ssize_t size = like.sample_bytes
    if like.kind == FLOAT and size == 2:
        cast_up_halves(values, const_view_as[uint16_t](samples))
    elif like.kind == FLOAT and size == 4:
        cast_up(values, const_view_as[float](samples))
    elif like.kind == FLOAT:
        cast_up(values, const_view_as[double](samples))
    elif like.kind == SIGNED and size == 1:
        cast_up(values, const_view_as[int8_t](samples))
    elif like.kind == SIGNED and size == 2:
        cast_up(values, const_view_as[int16_t](samples))
    elif like.kind == SIGNED:
        cast_up(values, const_view_as[int32_t](samples))
    elif size == 1:
        cast_up(values, samples)
    elif size == 2:
        cast_up(values, const_view_as[uint16_t](samples))
    else:
        cast_up(values, const_view_as[uint32_t](samples))


cdef inline void narrow(uint8_t[::1] samples, Raster like, const wide_t[::1] values) noexcept nogil:
    """For an integer type the values must be whole and fit in int32; they wrap to its width."""
    cdef Py_ssize_t size = like.sample_bytes
    if like.kind == FLOAT and size == 2:
        cast_down_halves(view_as[uint16_t](samples), values)
    elif like.kind == FLOAT and size == 4:
        cast_down(view_as[float](samples), values)
    elif like.kind == FLOAT:
        cast_down(view_as[double](samples), values)
    elif size == 1:
        cast_down(samples, values)
    elif size == 2:
        cast_down(view_as[uint16_t](samples), values)
    else:
        cast_down(view_as[int32_t](samples), values)
