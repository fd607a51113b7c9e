"""Which builds of the kernels this CPU can run."""

cdef extern from "simd/cpu.h":
    bint HAS_AVX2, HAS_AVX512, HAS_NEON


def supported_isas():
    """Return their names, slowest first."""
    if HAS_NEON:
        return ("neon",)
    if HAS_AVX512:
        return ("baseline", "avx2", "avx512")
    return ("baseline", "avx2") if HAS_AVX2 else ("baseline",)
