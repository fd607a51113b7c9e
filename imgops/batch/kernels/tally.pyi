import numpy as np
from numpy.typing import NDArray

def tally(
    counts: NDArray[np.int64],
    prefixes: NDArray[np.uint64],
    data: NDArray[np.uint8],
    first: int,
    step: int,
    size: int,
    sign: int,
    infinity: int,
    shift: int,
) -> None: ...
