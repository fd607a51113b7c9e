"""The job's side of its outputs: which to leave alone, putting each in place, and its records."""

import os
from collections.abc import Mapping
from pathlib import Path

from imgops._core import system
from imgops.batch._errors import explain
from imgops.batch._jobs import fingerprint, stdout
from imgops.batch._jobs.journal import Journal
from imgops.batch._jobs.plan import Plan
from imgops.batch._jobs.result import Result
from imgops.batch._jobs.staging import Stage
from imgops.batch._jobs.updates import Updates, state_of
from imgops.batch._jobs.worker import Staged
from imgops.batch._options import STANDARD_STREAM, Options
from imgops.batch._pipeline.branches import Branch, Recipe
from imgops.batch._terms import term


class Outputs:
    def __init__(
        self, plan: Plan, recipes: Mapping[str, Recipe], options: Options, stage: Stage
    ) -> None:
        self._options, self._rivals = options, {} if options["in_place"] else plan.rivals
        self._updates = Updates(plan.root, recipes, options, stage) if options["update"] else None
        self._journal = None
        self._as_read: dict[Path, list[object]] = {}  # of the files to be replaced by their results
        if options["in_place"]:
            steps = fingerprint.of(recipes[""].shared, options).digest
            self._journal = Journal(plan.paths(), steps, stage)

    def obstacle(self, source: Path, branch: Branch, target: Path) -> Result | None:
        """Return the result for a target that must be left alone."""
        if self._journal:
            self._as_read[target] = state_of(target)
        return (
            (self._updates and self._updates.skipped(source, branch, target))
            or (self._journal and self._journal.obstacle(source, target))
            or self._in_the_way(source, target)
        )

    def commit(self, source: Path, branch: Branch, target: Path, staged: Staged) -> Result:
        size, length, notices, *_ = staged.written
        if isinstance(staged.content, bytes):
            stdout.write(staged.content)
            return Result(source, target, "written", None, notices, *size, length)
        try:
            # Again: another run, or a name that differs only in case, may have come first.
            if obstacle := self._in_the_way(source, target):
                return obstacle
            if self._journal:
                self._journal.prepare(target, staged.content)
                if self._as_read.pop(target) != state_of(target):
                    error = "left untouched: another program changed it while this job worked on it"
                    return Result(source, target, "failed", error)
            system.replace(staged.content, target)
            if clash := self._clash(source, target):  # only now can the disk tell
                target.unlink()
                return clash
        except OSError as error:
            return Result(source, target, "failed", f"cannot write {target}: {explain(error)}")
        if self._updates:
            self._updates.note(branch, target, size)
        return Result(source, target, "written", None, notices, *size, length)

    def close(self, has_ended: bool) -> None:
        """`has_ended` says that every file has had its turn."""
        if self._updates:
            self._updates.save()
        if self._journal and has_ended:
            self._journal.finish()

    def _clash(self, source: Path, target: Path) -> Result | None:
        """If the disk takes two outputs for one file, that file is the first one's."""
        if (rival := self._rivals.get(target)) and rival.exists() and target.samefile(rival):
            error = f"{target} and {rival} are one file on this disk: rename one of their sources"
            return Result(source, target, "failed", error)
        return None

    def _in_the_way(self, source: Path, target: Path) -> Result | None:
        options = self._options
        if options["to"] == STANDARD_STREAM or not os.path.lexists(target):
            return None
        if clash := self._clash(source, target):
            return clash
        if options["existing"] == "skip":
            return Result(source, target, "skipped")
        if options["existing"] == "fail" and not (options["in_place"] or options["update"]):
            overwrite, skip = term("existing='overwrite'"), term("existing='skip'")
            error = f"{target} exists: replace it with {overwrite}, or leave it with {skip}"
        # A rename would get round the file's own protection, or replace a device.
        elif os.access(target, os.F_OK) and not os.access(target, os.W_OK):
            error = f"{target} is read-only"
        elif options["to"] is not None and target.exists() and not target.is_file():
            error = f"{target} is not a regular file: give {term('to')} the name - to use a pipe"
        else:
            return None
        return Result(source, target, "failed", error)
