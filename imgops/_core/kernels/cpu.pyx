"""Which builds of the kernels this CPU can run."""

cdef extern from "simd/cpu.h":
    bint HAS_AVX2, HAS_AVX512, HAS_VNNI, HAS_NEON


def supported_isas():
    """Return their names, slowest first."""
    if HAS_NEON:
        return ("neon",)
    levels = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512, "avx512vnni": HAS_VNNI}
    return tuple([name for name, supported in levels.items() if supported])
