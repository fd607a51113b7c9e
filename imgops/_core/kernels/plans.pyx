"""The one way from a call's arguments to its kernels: find its plan or make one, and run that.

A plan depends on the shape and type of the pictures, and never on their pixels, which it holds only
while it runs. Each thread has plans of its own, and takes one out of the store to run it, so not
even a signal's handler can run one twice at once.
"""

import sys

cimport cython

from .ports cimport ArrayInput, ArrayOutput

include "call_keys.pxi"


cdef extern from "pythread.h":
    Py_ssize_t PyThread_get_thread_ident()


cdef enum:
    MOST_PICTURE_BYTES = 16 << 20  # beside the work on more, planning takes no time to speak of
    SIGHTINGS_BEFORE_PLANNING = 2


cdef object modules = sys.modules
cdef dict kept = {}  # the least recently used first; the GIL guards it
cdef Py_ssize_t capacity = 128


def keep_at_most(Py_ssize_t count):
    """Forget every plan, set how many are kept from now on, and return how many were before."""
    global capacity
    kept.clear()
    count, capacity = capacity, count
    return count


def forget():
    kept.clear()


cdef int keep(key, plan) except -1:
    kept[key] = plan
    if len(kept) > capacity:
        kept.pop(next(iter(kept)), None)
    return 0


@cython.final
cdef class Plan:
    """The work fills the result from the sources. `has_large_tables` stops it from being kept.

    A drop-in's call returns None if a function `accepts` refuses its first picture, or if the work
    returns True.
    """

    cdef object work, result, accepts
    cdef tuple sources
    cdef bint is_small
    cdef bint is_of_arrays  # so that its ports need not be called by way of Python

    def __init__(self, work, result, *sources, bint has_large_tables=False, accepts=None):
        self.work, self.result, self.sources, self.accepts = work, result, sources, accepts
        self.is_small = not has_large_tables and result.raster.nbytes <= MOST_PICTURE_BYTES
        self.is_of_arrays = isinstance(result, ArrayOutput)
        for source in sources:
            self.is_small &= source.raster.nbytes <= MOST_PICTURE_BYTES
            self.is_of_arrays &= isinstance(source, ArrayInput)

    def __call__(self, *pictures, out=None):
        return self.run(pictures, out)

    cdef run(self, tuple pictures, out):
        if self.accepts is not None and not self.accepts(pictures[0]):
            return None
        if self.is_of_arrays:
            return self.run_on_arrays(pictures, out, <ArrayOutput>self.result)
        try:
            for i, source in enumerate(self.sources):
                source.attach(pictures[i])
            self.result.attach(out, self.sources)
            return None if self.work() else self.result.finish()
        finally:
            self.result.detach()
            for source in self.sources:
                source.detach()

    cdef run_on_arrays(self, tuple pictures, out, ArrayOutput result):
        cdef Py_ssize_t i
        try:
            for i in range(len(self.sources)):
                (<ArrayInput>self.sources[i]).take(pictures[i])
            result.take(out, self.sources)
            return None if self.work() else result.finished()
        finally:
            result.release()
            for source in self.sources:
                (<ArrayInput>source).raster.detach()


@cython.final
cdef class Planner:
    """It is called as `make_plan` is: with the pictures that have these names, `out`, and the rest.

    `make_plan` checks the arguments. It returns a Plan, or None for the call to return None.
    `take(name, value)` is for pictures that are not plain arrays. It gives an array and None, or
    another kind of picture and the facts about it that a plan may depend on. `adapt` is
    `tensors.call`.
    """

    cdef object make_plan, take, adapt
    cdef tuple names

    def __init__(self, tuple names, take, adapt, make_plan):
        self.names, self.take, self.adapt, self.make_plan = names, take, adapt, make_plan

    def __call__(self, *arguments):
        out = arguments[len(self.names)]
        if type(arguments[0]) is not ndarray or not (out is None or type(out) is ndarray):
            if "torch" in modules:
                result = self.adapt(self, self.names, arguments)
                if result is not NotImplemented:
                    return result
        return self.call(arguments, 0)

    def if_repeated(self, *arguments):
        """Return None the first few times, for a call that is not worth planning for only once."""
        return self.call(arguments, SIGHTINGS_BEFORE_PLANNING)

    cdef call(self, tuple arguments, Py_ssize_t patience):
        cdef Py_ssize_t i, count = len(self.names)
        cdef list objects = [self]
        cdef Spelling spelling
        spelling.length, spelling.has_failed = 0, False
        put(&spelling, PyThread_get_thread_ident())
        for i in range(count):
            picture, facts = arguments[i], None
            if type(picture) is not ndarray:
                picture, facts = self.take(self.names[i], picture)
                arguments = arguments[:i] + (picture,) + arguments[i + 1:]
            if facts is None:
                spell_array(&spelling, objects, picture)
            else:
                spell(&spelling, objects, facts)
        out = arguments[count]
        if type(out) is ndarray:
            spell_array(&spelling, objects, out)
        else:
            spelling.has_failed |= out is not None
            put(&spelling, NONE)
        for i in range(count + 1, len(arguments)):
            spell(&spelling, objects, arguments[i])

        key = key_of(&spelling, objects)
        plan = kept.pop(key, 0)  # or the number of times that the call has been seen
        if type(plan) is int and plan < patience:
            if key is not None:
                keep(key, plan + 1)
            return None
        if type(plan) is int:
            plan = self.new_plan(arguments, key is not None)
        result = None if plan is None else (<Plan?>plan).run(arguments, out)
        if key is not None and (plan is None or (<Plan>plan).is_small):
            keep(key, plan)
        return result

    cdef new_plan(self, tuple arguments, bint may_be_kept):
        """A kept plan must not hold an argument's array, which its owner may change."""
        cdef Py_ssize_t first = len(self.names) + 1 if may_be_kept else len(arguments)
        others = [each.copy() if type(each) is ndarray else each for each in arguments[first:]]
        return self.make_plan(*arguments[:first], *others)
