"""Print a digest of each kind of result, for comparing builds and machines."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

import imgops

FILTERS = ("box", "bilinear", "hamming", "bicubic", "lanczos", "mks2013", "mks2021", "nearest")


def results(picture: NDArray[Any]) -> Iterator[NDArray[Any]]:
    for size in (3, 5, 7, 9, 15, 31):
        for footprint in ("box", "cross", "disk"):
            yield imgops.median_filter(picture, size, footprint=footprint, nan="omit")
        yield imgops.min_filter(picture, size)
    for filter in FILTERS:
        for target in ((17, 23), (150, 90), (2, 1)):
            yield imgops.resize(picture, target, filter, box=(0.3, 1, 70.6, 50))
            yield imgops.resize(picture, target, filter, alpha=True, linear=True, reducing_gap=2)
    for dtype in ("u1", "i2", "i4", "f2", "f4", "f8"):
        yield imgops.multiply(picture, picture[::-1], dtype=dtype)
        yield imgops.multiply(picture, 1e9, scale=0.37, overflow="wrap", dtype=dtype)
    yield imgops.upsample(picture, 3)
    yield imgops.depth_to_space(picture, 2)


def main() -> None:
    levels = np.random.default_rng(0).integers(0, 65536, (53, 71, 4))
    for dtype in map(np.dtype, ("u1", "u2", "f2", "f4", "f8")):
        picture = (levels / 65536 if dtype.kind == "f" else levels).astype(dtype)
        if dtype.kind == "f":
            picture[5, 5] = np.nan, -np.nan, np.inf, -0.0
        for number, result in enumerate(results(picture)):
            print(dtype, number, hashlib.sha256(result.tobytes()).hexdigest()[:16])


if __name__ == "__main__":
    main()
