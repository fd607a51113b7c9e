"""The job's side of its output folder: which outputs to leave alone, and putting each in place.

Only the job calls this, one output at a time, so it may remember what it has seen.
"""

import os
import sys
from pathlib import Path

from imgops.batch._errors import explain
from imgops.batch._jobs.result import Result
from imgops.batch._jobs.worker import Staged
from imgops.batch._options import STANDARD_STREAM, Options
from imgops.batch._terms import term


class Outputs:
    def __init__(self, options: Options) -> None:
        self._options = options

    def obstacle(self, source: Path, target: Path) -> Result | None:
        """Return the result for a target that must be left alone."""
        options = self._options
        if options["to"] == STANDARD_STREAM or not os.path.lexists(target):
            return None
        if options["existing"] == "skip" or (options["update"] and _is_up_to_date(target, source)):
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

    def commit(self, source: Path, target: Path, staged: Staged) -> Result:
        if isinstance(staged.content, bytes):
            sys.stdout.buffer.write(staged.content)
            sys.stdout.flush()
        else:
            try:
                # Again: another run, or a name that differs only in case, may have come first.
                if obstacle := self.obstacle(source, target):
                    return obstacle
                staged.content.replace(target)
            except OSError as error:
                return Result(source, target, "failed", f"cannot write {target}: {explain(error)}")
        size, length, notices = staged.written
        return Result(source, target, "written", None, notices, *size, length)


def _is_up_to_date(target: Path, source: Path) -> bool:
    try:
        return target.stat().st_mtime_ns >= source.stat().st_mtime_ns
    except OSError:
        return False
