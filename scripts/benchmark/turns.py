"""Let the contenders take turns at each case, so that a machine's slow spells hit them alike."""

import os
import subprocess
import sys
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from tqdm import tqdm

import imgops

from .case import OURS, Case
from .report import AVX2, OTHER, TWO_THREADS, Turns

PATIENCE_SECONDS = 0.5  # a longer call is timed once a round

_ONE_THREAD = dict.fromkeys(
    ("IMGOPS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM", "OPENBLAS_NUM_THREADS", "VIPS_CONCURRENCY"),
    "1",
)
_VARIANTS = {AVX2: {"IMGOPS_ISA": "avx2"}, TWO_THREADS: {"IMGOPS_NUM_THREADS": "2"}}


class Workers(ExitStack):
    """A process for each contender, started when it is first needed."""

    def __init__(self, pillow_simd: str | None, other: Path | None) -> None:
        super().__init__()
        self.other = other
        self.pythons = {"Pillow-SIMD": pillow_simd}
        if "avx2" not in imgops.info()["isas"] or imgops.info()["isa"] == "avx2":
            self.pythons[AVX2] = None
        self.processes: dict[str, subprocess.Popen[str]] = {}

    def contenders(self, case: Case) -> list[str]:
        others = () if self.other else case.peers | case.neighbours
        wanted = OURS, *others, *(_VARIANTS if case.variants else ())
        present = [name for name in wanted if self.pythons.get(name, sys.executable)]
        if self.other:
            return [prefix + name for name in present for prefix in (OTHER, "")]
        return present

    def time(self, contender: str, case: Case) -> float:
        if contender not in self.processes:
            self.processes[contender] = self.enter_context(self._start(contender))
        process = self.processes[contender]
        assert process.stdin and process.stdout
        print(case.name, file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            sys.exit(f"the benchmark stopped at {contender}, on {case.name}")
        return float(answer)

    def _start(self, contender: str) -> subprocess.Popen[str]:
        python = self.pythons.get(contender) or sys.executable
        return subprocess.Popen(
            [python, "-X", "utf8", "-m", f"{__package__}.worker", contender],
            env=os.environ | _ONE_THREAD | _VARIANTS.get(contender.removeprefix(OTHER), {}),
            cwd=self.other if contender.startswith(OTHER) else None,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )


def cases_of(checkout: Path) -> list[str]:
    program = f"from {__package__}.worker import CASES; print(*CASES, sep=chr(10))"
    command = [sys.executable, "-X", "utf8", "-c", program]
    return subprocess.check_output(command, cwd=checkout, encoding="utf-8").splitlines()


def measure(
    cases: list[Case], rounds: int, each: int, pillow_simd: str | None, other: Path | None = None
) -> Turns:
    """Every contender has `each` turns at a case in a round."""
    turns: Turns = defaultdict(lambda: defaultdict(list))
    for number in range(rounds):
        with Workers(pillow_simd, other) as workers:
            for case in tqdm(cases, f"round {number + 1}", unit="case", disable=None):
                seconds, contenders = turns[case.name], workers.contenders(case)
                for _ in range(each):
                    for contender in contenders:
                        seconds[contender].append(workers.time(contender, case))
                    contenders = [
                        name for name in contenders if min(seconds[name]) < PATIENCE_SECONDS
                    ]
    return turns
