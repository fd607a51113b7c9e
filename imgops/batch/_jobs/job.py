"""Carrying out a plan: keep a few files in flight, and commit each as it finishes."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from imgops.batch._document.pictures import Step
from imgops.batch._jobs import engines, staging
from imgops.batch._jobs.convert import Converter, Outcome
from imgops.batch._jobs.plan import Plan
from imgops.batch._jobs.result import Result, explain
from imgops.batch._options import Options

PathLike: TypeAlias = str | os.PathLike[str]
Steps: TypeAlias = Sequence[Step] | Mapping[str, Sequence[Step]]
Report: TypeAlias = Callable[[Result], None]
Shield: TypeAlias = Callable[[], AbstractContextManager[object]]
_File: TypeAlias = tuple[Path, dict[str, Path]]  # a source, and its target for each recipe

# One file in hand and one waiting keeps a worker busy; a waiting file holds no pixels.
_FILES_PER_WORKER = 2

_EXISTS = "exists: use --overwrite to replace it, or --skip-existing"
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
        recipes = {name: tuple(recipe) for name, recipe in named.items()}
        if not recipes:
            raise ValueError("a mapping of steps must name at least one subfolder")
        if not all(callable(step) for recipe in recipes.values() for step in recipe):
            raise TypeError("steps must be functions from picture to picture")
        paths = [_path(path) for path in inputs]
        self._options = options
        self._converter = Converter(recipes, options, staging.Stage())
        self._output = None if output is None else _path(output)
        self._plan = Plan(paths, side_inputs, self._output, [*recipes], options)

    def __len__(self) -> int:
        """The number of results to come."""
        return len(self._plan) * len(self._converter.recipes) + len(self._plan.unreadable)

    def run(self, report: Report, shield: Shield = nullcontext) -> None:
        """`shield` holds off interrupts, so that a file is never replaced without a report."""
        for result in self._plan.unreadable:
            report(result)
        if self._options.dry_run:
            for source, targets in self._plan:
                for target in self._still_to_do(source, targets, report).values():
                    report(Result(source, target, "planned"))
            return
        stage = self._converter.stage
        with ExitStack() as stack:
            stack.callback(lambda: stage.sweep(self._plan.folders()))
            if address := self._options.scheduler:
                folder = self._output or next(iter(self._plan.folders()), Path())
                converter = replace(
                    self._converter, stage=stack.enter_context(stage.leased(folder))
                )
                engine = stack.enter_context(engines.cluster(converter, address))
            else:
                engine = stack.enter_context(engines.local(self._converter, len(self._plan)))
            suspects = self._feed(engine, self._plan, report, shield)
            # Alone on the cluster, a file can be blamed for the death of its worker.
            for suspect in suspects:
                for source, targets in self._feed(engine, [suspect], report, shield):
                    for target in targets.values():
                        report(Result(source, target, "failed", _KILLS_WORKERS))

    def _feed(
        self, engine: engines.Engine, files: Iterable[_File], report: Report, shield: Shield
    ) -> list[_File]:
        """Return the files whose workers died."""
        in_flight: dict[engines.Task, _File] = {}
        suspects = []

        def commit_finished() -> None:
            for task in engine.wait(in_flight):
                source, targets = in_flight.pop(task)
                try:
                    outcomes = engine.outcomes(task)
                except engines.WorkerLostError:
                    suspects.append((source, targets))
                    continue
                for recipe, outcome in outcomes.items():
                    with shield():
                        report(self._commit(source, targets[recipe], outcome))

        for source, all_targets in files:
            if targets := self._still_to_do(source, all_targets, report):
                # A cluster's workers have another working directory.
                absolute = {recipe: target.absolute() for recipe, target in targets.items()}
                in_flight[engine.submit(source.absolute(), absolute)] = source, targets
                while len(in_flight) >= _FILES_PER_WORKER * engine.workers():
                    commit_finished()
        while in_flight:
            commit_finished()
        return suspects

    def _still_to_do(
        self, source: Path, targets: dict[str, Path], report: Report
    ) -> dict[str, Path]:
        remaining = {}
        for recipe, target in targets.items():
            if obstacle := self._obstacle(source, target):
                report(obstacle)
            else:
                remaining[recipe] = target
        return remaining

    def _obstacle(self, source: Path, target: Path) -> Result | None:
        """Return the result for a target that must be left alone."""
        if not os.path.lexists(target):
            return None
        if self._options.existing == "skip":
            return Result(source, target, "skipped")
        if self._options.existing == "fail" and not self._options.in_place:
            return Result(source, target, "failed", f"{target} {_EXISTS}")
        # A rename would get round the file's own protection.
        if os.access(target, os.F_OK) and not os.access(target, os.W_OK):
            return Result(source, target, "failed", f"{target} is read-only")
        return None

    def _commit(self, source: Path, target: Path, outcome: Outcome) -> Result:
        if outcome.staged is None:
            return Result(source, target, "failed", outcome.error)
        try:
            # Asked again: another run, or a name that differs only in case, may have come first.
            if obstacle := self._obstacle(source, target):
                return obstacle
            outcome.staged.replace(target)
        except OSError as error:
            return Result(source, target, "failed", f"cannot write {target}: {explain(error)}")
        finally:
            staging.discard(outcome.staged)
        return Result(source, target, "written", notices=outcome.notices)


def _path(path: PathLike) -> Path:
    # Path("") is the current folder, which an unset shell variable must not select.
    if not os.fspath(path):
        raise ValueError("a path is empty; write . for the current folder")
    return Path(path)
