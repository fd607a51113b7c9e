"""Memory that a worker uses again for its next file.

The system clears each page of a new large array, which takes a tenth of the time of a JPEG's job.
"""

import weakref
from contextvars import ContextVar
from math import prod

import numpy as np
from numpy.typing import DTypeLike

from .sample_types import Array

# The C library keeps smaller blocks itself, and a larger one is too much to leave idle.
KEPT_BYTES = range(1 << 19, 1 << 28)

_spares: ContextVar[list[Array] | None] = ContextVar("spares", default=None)


def keep() -> None:
    """From now until it ends, the calling thread keeps the memory of the arrays that it frees."""
    _spares.set([])


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """As `numpy.empty`."""
    spares = _spares.get()
    if spares is None or (nbytes := int(prod(shape)) * np.dtype(dtype).itemsize) not in KEPT_BYTES:
        return np.empty(shape, dtype)
    block = _taken(spares, nbytes)
    # Through a memoryview, so that every view of this array has it as its base, and not the block.
    array = np.frombuffer(block.data[:nbytes], dtype)
    weakref.finalize(array, spares.append, block)
    return array.reshape(shape)


def _taken(spares: list[Array], nbytes: int) -> Array:
    """A new block replaces all that are smaller, so the spares do not grow with the files."""
    blocks = sorted((spares.pop() for _ in range(len(spares))), key=len)  # any thread may append
    for at, block in enumerate(blocks):
        if nbytes <= len(block) <= 2 * nbytes:
            spares += blocks[:at] + blocks[at + 1 :]
            return block
    spares += [block for block in blocks if len(block) > nbytes]
    return np.empty(nbytes, np.uint8)
