"""Carrying out a plan: keep a few files in flight, and commit each as it finishes."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from imgops._core import forks
from imgops.batch import _formats
from imgops.batch._document.pictures import Step
from imgops.batch._jobs import local, staging
from imgops.batch._jobs.engine import Engine, Task, WorkerLostError
from imgops.batch._jobs.neighbours import Inputs
from imgops.batch._jobs.outputs import Outputs
from imgops.batch._jobs.plan import File, Plan, Target
from imgops.batch._jobs.result import Result
from imgops.batch._jobs.worker import Converter, Outcome
from imgops.batch._options import STANDARD_STREAM, Options, PathLike
from imgops.batch._pipeline.branches import Branch, Recipe
from imgops.batch._terms import term

Steps: TypeAlias = Sequence[Step] | Mapping[str, Sequence[Step]]
Report: TypeAlias = Callable[[Result], None]
Shield: TypeAlias = Callable[[], AbstractContextManager[object]]

# One file in hand and one waiting keeps a worker busy; a waiting file holds no pixels.
_FILES_PER_WORKER = 2

_KILLS_WORKERS = "each worker that took it died, perhaps for lack of memory"


class Job:
    def __init__(
        self,
        inputs: Iterable[PathLike],
        output: PathLike | None,
        steps: Steps,
        options: Options,
        side_inputs: Sequence[Path] = (),
    ) -> None:
        named = steps if isinstance(steps, Mapping) else {"": steps}
        recipes = {name: Recipe.of(recipe, options) for name, recipe in named.items()}
        if not recipes:
            raise ValueError("a mapping of steps must name at least one subfolder")
        given = list(inputs)
        is_piped = options["to"] is not None and given == [STANDARD_STREAM]
        if options["to"] == STANDARD_STREAM and sys.stdout.isatty():
            raise ValueError("standard output is a terminal: redirect it to a file or a pipe")
        self._options = options
        self._output = None if output is None else _path(output)
        self._plan = Plan(
            [*map(_path, given)], side_inputs, self._output, recipes, options, is_piped
        )
        piped = sys.stdin.buffer.read() if is_piped and not options["dry_run"] else None
        found_in = Inputs.of(given, options)
        self._converter = Converter(recipes, options, staging.Stage(), piped, inputs=found_in)
        self._outputs = Outputs(self._plan, recipes, options, self._converter.stage)
        self.passed_over = self._plan.passed_over
        is_like_a_file = self._output and (
            str(self._output) == STANDARD_STREAM or _formats.for_suffix(self._output.suffix)
        )
        advice = f"{self._output} was taken for a folder: use {term('to')} to name one file"
        self._advice = advice if is_like_a_file else ""

    def __len__(self) -> int:
        """The number of results to come."""
        return self._plan.outputs + len(self._plan.unreadable)

    def run(self, report: Report, shield: Shield = nullcontext) -> None:
        """`shield` holds off interrupts, so that a file is never replaced without a report."""
        for result in self._plan.unreadable:
            report(result)
        if self._options["dry_run"]:
            for source, targets in self._plan:
                for target in self._still_to_do(source, targets, report).values():
                    report(Result(source, target.path, "planned"))
            return
        has_ended = False
        try:
            self._work(report, shield)
            has_ended = True
        finally:
            self._converter.stage.sweep(self._plan.folders | {self._plan.root})
            with shield():
                self._outputs.close(has_ended)

    def _work(self, report: Report, shield: Shield) -> None:
        stage = self._converter.stage
        with ExitStack() as stack:
            if address := self._options["scheduler"]:
                with forks.postponed():
                    from imgops.batch._jobs import cluster

                folder = self._output or next(iter(self._plan.folders), Path())
                converter = replace(
                    self._converter, stage=stack.enter_context(stage.leased(folder))
                )
                engine = stack.enter_context(cluster.engine(converter, address))
            else:
                engine = stack.enter_context(local.engine(self._converter, self._plan.sources))
            suspects = self._feed(engine, self._plan, report, shield)
            # Alone with the workers, a file can be blamed for the death of its worker.
            for suspect in suspects:
                for source, targets in self._feed(engine, [suspect], report, shield):
                    for target in targets.values():
                        report(Result(source, target.path, "failed", _KILLS_WORKERS))

    def _feed(
        self, engine: Engine, files: Iterable[File], report: Report, shield: Shield
    ) -> list[File]:
        """Return the files whose workers died."""
        in_flight: dict[Task, File] = {}
        suspects = []

        def commit_finished() -> None:
            for task in engine.wait(in_flight):
                source, targets = in_flight.pop(task)
                try:
                    outcomes = engine.outcomes(task)
                except WorkerLostError:
                    suspects.append((source, targets))
                    continue
                for branch, outcome in outcomes.items():
                    with shield():
                        report(self._commit(source, branch, targets[branch], outcome))

        for source, all_targets in files:
            if targets := self._still_to_do(source, all_targets, report):
                # A cluster's workers have another working directory.
                absolute = {branch: target.path.absolute() for branch, target in targets.items()}
                in_flight[engine.submit(source.absolute(), absolute)] = source, targets
                while len(in_flight) >= _FILES_PER_WORKER * engine.workers():
                    commit_finished()
        while in_flight:
            commit_finished()
        return suspects

    def _still_to_do(
        self, source: Path, targets: dict[Branch, Target], report: Report
    ) -> dict[Branch, Target]:
        remaining = {}
        for branch, target in targets.items():
            if obstacle := self._outputs.obstacle(source, branch, target.path):
                report(obstacle)
            else:
                remaining[branch] = target
        return remaining

    def _commit(self, source: Path, branch: Branch, target: Target, outcome: Outcome) -> Result:
        if isinstance(outcome, str):
            return Result(source, target.path, "failed", outcome)
        try:
            if error := self._plan.misnaming(branch, target, outcome.written.size):
                return Result(source, target.path, "failed", error)
            result = self._outputs.commit(source, branch, target.path, outcome)
        finally:
            if isinstance(outcome.content, Path):
                staging.discard(outcome.content)
        if result.status != "written":
            return result
        remarks, self._advice = filter(None, (target.remark, self._advice)), ""
        return replace(result, notices=(*result.notices, *remarks))


def _path(path: PathLike) -> Path:
    # Path("") is the current folder, which an unset shell variable must not select.
    if not os.fspath(path):
        raise ValueError("a path is empty; write . for the current folder")
    return Path(path)
