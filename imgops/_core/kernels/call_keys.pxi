# Spell out all that a plan may depend on, so that two calls get the same key only if they would get
# the same plan. Python's own equality would not do: to it 3 is 3.0, 1 is True, and 0.0 is -0.0.

from cpython.buffer cimport PyBUF_STRIDES, PyBuffer_Release, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport int64_t, uintptr_t
from libc.string cimport memcpy

import numpy as np

cdef object ndarray = np.ndarray, generic = np.generic, dtype = np.dtype


cdef enum:
    MOST_WORDS = 512
    MOST_ARRAY_BYTES = 2048  # of an argument, such as weights, whose values are part of the key


cdef enum Tag:
    NONE, FALSE, TRUE, INTEGER, NAMED_INTEGER, REAL, TUPLE, LIST, ARRAY, DTYPE, VALUES, OBJECT


cdef struct Spelling:  # the numbers of a key; its objects go in a list
    int64_t words[MOST_WORDS]
    Py_ssize_t length
    bint has_failed


cdef inline void put(Spelling* key, int64_t word) noexcept:
    key.has_failed |= key.length == MOST_WORDS
    if not key.has_failed:
        key.words[key.length] = word
        key.length += 1


cdef int spell_array(Spelling* key, list objects, array) except -1:
    """Everything but its values."""
    cdef Py_buffer buffer
    cdef int axis
    PyObject_GetBuffer(array, &buffer, PyBUF_STRIDES)
    put(key, ARRAY)
    put(key, buffer.ndim << 2 | buffer.readonly << 1 | is_aligned(&buffer))
    for axis in range(buffer.ndim):
        put(key, buffer.shape[axis])
        put(key, buffer.strides[axis])
    PyBuffer_Release(&buffer)
    return spell_type(key, objects, array.dtype)


cdef int spell_type(Spelling* key, list objects, sample_type) except -1:
    """Equal dtypes may still differ, in their metadata or C type, and fields can be renamed."""
    if sample_type.isbuiltin == 1:  # NumPy has one such object for each type, for ever
        put(key, <uintptr_t><void*>sample_type)
        return 0
    key.has_failed |= sample_type.fields is not None or sample_type.metadata is not None
    key.has_failed |= sample_type.hasobject or sample_type.subdtype is not None
    put(key, OBJECT)
    objects.append((type(sample_type), sample_type.type, sample_type.str))
    return 0


cdef inline bint is_aligned(const Py_buffer* buffer) noexcept:
    return not <uintptr_t>buffer.buf & (buffer.itemsize - 1) & 15


cdef int spell(Spelling* key, list objects, value) except -1:
    """An argument. Only types whose meaning lies wholly in their value can be spelt."""
    cdef type kind = type(value)
    cdef double real
    cdef int64_t bits
    cdef int overflow
    if value is None or kind is bool:
        put(key, NONE if value is None else TRUE if value is True else FALSE)
    elif kind is str or kind is type:
        put(key, OBJECT)
        objects.append(value)
    elif isinstance(value, int):
        put(key, INTEGER if kind is int else NAMED_INTEGER)
        put(key, PyLong_AsLongLongAndOverflow(value, &overflow))
        key.has_failed |= overflow != 0
        if kind is not int:
            objects.append(kind)
    elif kind is float:
        real = value
        memcpy(&bits, &real, sizeof(bits))
        put(key, REAL)
        put(key, bits)
    elif kind is tuple or kind is list:
        put(key, TUPLE if kind is tuple else LIST)
        put(key, len(value))
        for item in value:
            if key.has_failed:
                break
            spell(key, objects, item)
    elif isinstance(value, dtype):
        put(key, DTYPE)
        spell_type(key, objects, value)
    elif (kind is ndarray or isinstance(value, generic)) and has_few_numbers(value):
        put(key, VALUES)
        spell_type(key, objects, value.dtype)
        objects.append((kind, value.shape, value.tobytes()))
    else:
        key.has_failed = True
    return 0


cdef bint has_few_numbers(array) except -1:
    return array.nbytes <= MOST_ARRAY_BYTES and array.dtype.kind in ("b", "u", "i", "f")


cdef object key_of(Spelling* key, list objects):
    """None if the call has none."""
    if key.has_failed:
        return None
    objects.append(PyBytes_FromStringAndSize(<char*>key.words, key.length * sizeof(int64_t)))
    return tuple(objects)
