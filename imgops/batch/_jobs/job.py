"""Carrying out a plan: keep a few files in flight, and commit each as it finishes."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from imgops.batch import _formats
from imgops.batch._document.pictures import Step
from imgops.batch._jobs import engines, staging
from imgops.batch._jobs.branches import Branch, Recipe
from imgops.batch._jobs.convert import Converter, Outcome
from imgops.batch._jobs.plan import File, Plan, Target
from imgops.batch._jobs.result import Result, explain
from imgops.batch._options import STANDARD_STREAM, Options

PathLike: TypeAlias = str | os.PathLike[str]
Steps: TypeAlias = Sequence[Step] | Mapping[str, Sequence[Step]]
Report: TypeAlias = Callable[[Result], None]
Shield: TypeAlias = Callable[[], AbstractContextManager[object]]

# One file in hand and one waiting keeps a worker busy; a waiting file holds no pixels.
_FILES_PER_WORKER = 2

_EXISTS = "exists: use --overwrite to replace it, or --skip-existing"
_UNFORESEEN = (
    "its name states a size that it does not have: only imgops's own steps can be foreseen"
)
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
        recipes = {name: Recipe.of(recipe) for name, recipe in named.items()}
        if not recipes:
            raise ValueError("a mapping of steps must name at least one subfolder")
        given = list(inputs)
        is_piped = options.to is not None and given == [STANDARD_STREAM]
        if options.to == STANDARD_STREAM and sys.stdout.isatty():
            raise ValueError("a picture is not written to a terminal: redirect the output")
        self._options = options
        self._output = None if output is None else _path(output)
        self._plan = Plan(
            [*map(_path, given)], side_inputs, self._output, recipes, options, is_piped
        )
        piped = sys.stdin.buffer.read() if is_piped and not options.dry_run else None
        self._converter = Converter(recipes, options, staging.Stage(), piped)
        is_like_a_file = self._output and (
            str(self._output) == STANDARD_STREAM or _formats.for_suffix(self._output.suffix)
        )
        self._advice = [f"{self._output} is a folder: --to names one file"] * bool(is_like_a_file)

    def __len__(self) -> int:
        """The number of results to come."""
        return self._plan.outputs + len(self._plan.unreadable)

    def run(self, report: Report, shield: Shield = nullcontext) -> None:
        """`shield` holds off interrupts, so that a file is never replaced without a report."""
        for result in self._plan.unreadable:
            report(result)
        if self._options.dry_run:
            for source, targets in self._plan:
                for target in self._still_to_do(source, targets, report).values():
                    report(Result(source, target.path, "planned"))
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
                        report(Result(source, target.path, "failed", _KILLS_WORKERS))

    def _feed(
        self, engine: engines.Engine, files: Iterable[File], report: Report, shield: Shield
    ) -> list[File]:
        """Return the files whose workers died."""
        in_flight: dict[engines.Task, File] = {}
        suspects = []

        def commit_finished() -> None:
            for task in engine.wait(in_flight):
                source, targets = in_flight.pop(task)
                try:
                    outcomes = engine.outcomes(task)
                except engines.WorkerLostError:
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
            if obstacle := self._obstacle(source, target.path):
                report(obstacle)
            else:
                remaining[branch] = target
        return remaining

    def _obstacle(self, source: Path, target: Path) -> Result | None:
        """Return the result for a target that must be left alone."""
        options = self._options
        if options.to == STANDARD_STREAM or not os.path.lexists(target):
            return None
        if options.existing == "skip" or (options.update and _is_up_to_date(target, source)):
            return Result(source, target, "skipped")
        if options.existing == "fail" and not (options.in_place or options.update):
            return Result(source, target, "failed", f"{target} {_EXISTS}")
        # A rename would get round the file's own protection, or replace a device.
        if os.access(target, os.F_OK) and not os.access(target, os.W_OK):
            return Result(source, target, "failed", f"{target} is read-only")
        if options.to is not None and target.exists() and not target.is_file():
            return Result(source, target, "failed", f"{target} is not a regular file: use --to -")
        return None

    def _commit(self, source: Path, branch: Branch, target: Target, outcome: Outcome) -> Result:
        path, staged = target.path, outcome.staged
        if staged is None:
            return Result(source, path, "failed", outcome.error)
        if isinstance(staged, bytes):
            sys.stdout.buffer.write(staged)
            sys.stdout.flush()
        else:
            try:
                if not self._plan.is_named_for(branch, target, outcome.size):
                    return Result(source, path, "failed", _UNFORESEEN)
                # Again: another run, or a name that differs only in case, may have come first.
                if obstacle := self._obstacle(source, path):
                    return obstacle
                staged.replace(path)
            except OSError as error:
                return Result(source, path, "failed", f"cannot write {path}: {explain(error)}")
            finally:
                staging.discard(staged)
        notices, self._advice = (*outcome.notices, *self._advice), []
        return Result(source, path, "written", None, notices, *outcome.size, outcome.length)


def _is_up_to_date(target: Path, source: Path) -> bool:
    try:
        return target.stat().st_mtime_ns >= source.stat().st_mtime_ns
    except OSError:
        return False


def _path(path: PathLike) -> Path:
    # Path("") is the current folder, which an unset shell variable must not select.
    if not os.fspath(path):
        raise ValueError("a path is empty; write . for the current folder")
    return Path(path)
