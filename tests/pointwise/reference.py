"""Multiply, with integers where the result is defined to be exact."""

import numpy as np

EXACT_DIVISORS = {1 / n: n for n in (255, 65535, *(2**shift for shift in range(63)))}


def divide(products, divisor, rounding):
    quotient, remainder = np.divmod(products, divisor)
    beyond_half, on_half = remainder > divisor - remainder, remainder == divisor - remainder
    up = {
        "zero": (products < 0) & (remainder > 0),
        "half_up": beyond_half | on_half,
        "nearest": beyond_half | (on_half & (quotient % 2 == 1)),
    }
    return quotient + up[rounding]


def multiply(a, b, scale, rounding, overflow, dtype):
    dtype = np.dtype(dtype)
    with np.errstate(all="ignore"):
        if dtype.kind == "f":
            work = np.float64 if dtype.itemsize == 8 else np.float32
            result = (a.astype(work) * b.astype(work) * work(scale)).astype(dtype)
            return np.where(np.isnan(result), dtype.type(np.nan), result)
        if "f" not in a.dtype.kind + b.dtype.kind and scale in EXACT_DIVISORS:
            whole = divide(a.astype(np.int64) * b, EXACT_DIVISORS[scale], rounding)
        else:
            real = a.astype(np.float64) * b.astype(np.float64) * scale
            half_up = np.floor(real) + (real - np.floor(real) >= 0.5)
            whole = {"nearest": np.rint(real), "zero": np.trunc(real), "half_up": half_up}[rounding]
        limits = np.iinfo(dtype)
        whole = whole % 2**32 if overflow == "wrap" else np.clip(whole, limits.min, limits.max)
        return np.where(np.isnan(whole), 0, whole).astype(np.int64).astype(dtype)
