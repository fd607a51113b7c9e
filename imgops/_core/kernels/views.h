/* Memoryview slices without an owner, for views.pxd. This is the only use of Cython's internals:
 * the struct is MemviewSliceStruct in its Utility/MemoryView_C.c, and __Pyx_INC_MEMVIEW there
 * passes over None. They are macros because the struct is declared after this header.
 * Check both in each new minor version of Cython, before raising the cap in pyproject.toml. */
#pragma once

#include <stdint.h>

typedef uint32_t __attribute__((aligned(1))) whole_pixel_t;

#define BORROWED(start, ...) \
    ((__Pyx_memviewslice){.memview = (void *)Py_None, .data = (char *)(start), __VA_ARGS__})

#define ITEMS(start, length) \
    BORROWED(start, .shape = {length}, .strides = {sizeof *(start)}, .suboffsets = {-1})

#define STRIDED_ROWS(start, count, length, stride)                                  \
    BORROWED(start, .shape = {count, length}, .strides = {stride, sizeof *(start)}, \
             .suboffsets = {-1, -1})

#define LISTED_ROWS(table, count, length) \
    BORROWED(table, .shape = {count, length}, .strides = {sizeof *(table), 1}, .suboffsets = {0, -1})

/* A `suboffset` of 0 makes the rows listed ones, and -1 strided ones. */
#define PLANES(start, planes, height, length, plane_stride, row_stride, suboffset)              \
    BORROWED(start, .shape = {planes, height, length}, .strides = {plane_stride, row_stride, 1}, \
             .suboffsets = {-1, suboffset, -1})
