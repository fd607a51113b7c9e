"""Finding the best quality at which a file fits a number of bytes, in a few encodes.

Sizes grow with quality in much the same way for any picture. So each guess follows the format's
usual curve, bent to pass through the two sizes found so far that are nearest to the budget.
"""

import math
from collections.abc import Callable

import numpy as np

from imgops.batch._formats import LISTED_QUALITIES, Format

MOST_ENCODES = 5

_CAUTION = 0.85  # of the budget, for the last guess before the lowest quality


def best_quality(
    size_at: Callable[[int], int],
    sizes: dict[int, int],
    highest: int,
    budget: int,
    overhead: int,
    format: Format,
) -> int | None:
    """One encode has been spent, and is in `sizes` if it had a quality. None means that none fits.

    `overhead` is about the bytes that do not depend on the quality.
    """
    curve = np.interp(range(101), LISTED_QUALITIES, np.log(format.sizes))
    overhead = min(overhead, budget - 1)

    def excess(size: float) -> float:
        return math.log(max(size - overhead, 1) / (budget - overhead))

    best, too_high = 0, min(sizes, default=highest + 1)
    for left in reversed(range(MOST_ENCODES - 1)):
        if not (untried := range(best + 1, too_high)):
            break
        if not sizes or not (best or left):
            quality = 1 if sizes else highest
        else:
            near, *others = sorted(sizes, key=lambda each: abs(excess(sizes[each])))
            slope = 1.0
            for other in others[:1]:
                slope = (excess(sizes[other]) - excess(sizes[near])) / (curve[other] - curve[near])
            guesses = excess(sizes[near]) + max(slope, 0.1) * (curve - curve[near])
            allowed = math.log(_CAUTION) if left == 1 and not best else 0
            quality = max((each for each in untried if guesses[each] <= allowed), default=best + 1)
        sizes[quality] = size_at(quality)
        best, too_high = (quality, too_high) if sizes[quality] <= budget else (best, quality)
    return best or None
