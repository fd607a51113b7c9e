"""Which builds of the kernels this CPU can run."""

from .contraction cimport CONTRACTS


cdef extern from "simd/cpu.h":
    bint HAS_AVX2, HAS_AVX512, HAS_VNNI, HAS_NEON


CONTRACTS_AS_PILLOW = bool(CONTRACTS)


def supported_isas():
    """Return their names, slowest first."""
    if HAS_NEON:
        return ("neon",)
    levels = {"baseline": True, "avx2": HAS_AVX2, "avx512": HAS_AVX512, "avx512vnni": HAS_VNNI}
    return tuple([name for name, supported in levels.items() if supported])
