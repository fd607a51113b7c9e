"""Check and time one contender's trials. Case names come on stdin, and seconds go to stdout."""

import sys
import time
from functools import lru_cache

from . import (
    blur,
    drop_in,
    memory,
    programs,
    rank,
    resize,
    science,
    small,
    sweep,
    third_party,
    warps,
    whole,
)
from .case import Trial
from .curves import CURVES

SECTIONS = [
    *(rank.RANK, rank.FOOTPRINTS, rank.EXTREMES),
    *(
        resize.RESIZE,
        blur.BLUR,
        memory.MEMORY,
        small.SMALL,
        warps.WARPS,
        drop_in.DROP_IN,
        drop_in.FILTERS,
    ),
    *(
        drop_in.OTHER_CALLS,
        programs.PROGRAMS,
        science.SCIENCE,
        third_party.THIRD_PARTY,
        whole.WHOLE,
    ),
]
CASES = {case.name: case for case in [*(c for part in SECTIONS for c in part.cases), *CURVES]}

BURST_SECONDS = 0.04
SHORTEST_TIMED_SECONDS = 1e-4  # quicker calls are timed in groups


def best_time(trial: Trial) -> float:
    best, calls, deadline = float("inf"), 1, time.perf_counter() + BURST_SECONDS
    while (start := time.perf_counter()) < deadline:
        for _ in range(calls):
            trial.call()
        elapsed = time.perf_counter() - start
        best = min(best, elapsed / calls)
        if elapsed < SHORTEST_TIMED_SECONDS:
            calls *= 2
    return best / trial.share


@lru_cache(maxsize=1)
def checked_trial(contender: str, name: str) -> Trial:
    case = CASES.get(name) or sweep.named(name)
    trial = (case.peers | case.neighbours).get(contender, case.ours)()
    if trial.is_right and not trial.is_right(trial.call()):
        sys.exit(f"{contender} gave a wrong result for {name}")
    return trial


def main() -> None:
    for line in sys.stdin:
        print(best_time(checked_trial(sys.argv[1], line.strip())), flush=True)


if __name__ == "__main__":
    main()
