"""Check and time one contender's trials. The cases come on stdin, and seconds go to stdout."""

import json
import sys
import time

from . import drop_in, memory, rank, resize, whole
from .case import Trial

SECTIONS = [rank.RANK, rank.FOOTPRINTS, resize.RESIZE, memory.MEMORY, drop_in.DROP_IN, whole.WHOLE]
CASES = {case.name: case for case in [*(c for part in SECTIONS for c in part.cases), *rank.SWEEP]}

BURST_SECONDS = 0.15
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
    return best


def main() -> None:
    job, seconds = json.load(sys.stdin), {}
    for name in job["cases"]:
        case = CASES[name]
        trial = case.peers.get(job["contender"], case.ours)()
        if job["check"] and trial.is_right and not trial.is_right(trial.call()):
            sys.exit(f"{job['contender']} gave a wrong result for {name}")
        seconds[name] = best_time(trial)
    json.dump(seconds, sys.stdout)


if __name__ == "__main__":
    main()
