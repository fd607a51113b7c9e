"""What every operation builds on: arguments, pictures in and out, borders, threads, dispatch."""

from . import openmp

# Here, because every kernel imports this module, and the first import loads the runtime.
with openmp.loading():
    from .kernels import tiles as tiles
