"""What `update` remembers of each output, so that it redoes those whose making has changed."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from imgops._core import system
from imgops.batch._document.pictures import Size
from imgops.batch._jobs import fingerprint, records
from imgops.batch._jobs.result import Result
from imgops.batch._jobs.staging import Stage
from imgops.batch._options import Options
from imgops.batch._pipeline.branches import Branch, Recipe

NAME = ".imgops-record"

_SAVE_SECONDS = 5  # a kill costs no more work than this


def listed_in(folder: Path) -> dict[str, Any]:
    """An unusable record lists nothing, so that everything is redone."""
    try:
        outputs: dict[str, Any] = records.load(folder / NAME)["outputs"]
    except (FileNotFoundError, records.UnusableRecordError):
        return {}
    return outputs


class Updates:
    """An entry has a digest of the steps and options, the two files' states, and the size."""

    def __init__(
        self, folder: Path, recipes: Mapping[str, Recipe], options: Options, stage: Stage
    ) -> None:
        self._folder, self._stage = folder, stage
        self._entries, self._new = listed_in(folder), dict[str, Any]()
        self._sources: dict[Path, list[object]] = {}  # as they were before they were read
        self._due = time.monotonic() + _SAVE_SECONDS
        # Now, since a user's function may change its own state as it runs.
        self._steps = {
            name: fingerprint.of(
                (recipe.shared, recipe.fork and recipe.fork.at_width(1), recipe.rest), options
            )
            for name, recipe in recipes.items()
        }

    def skipped(self, source: Path, branch: Branch, target: Path) -> Result | None:
        """Return the result for an output that is up to date."""
        self._sources[target] = state_of(source)
        entry = self._entries.get(system.relative(target, self._folder))
        if (
            entry
            and self._steps[branch.recipe].is_whole
            and entry[:-2] == self._making(branch, target)
        ):
            del self._sources[target]
            *_, (_, length, _), width, height = entry
            return Result(source, target, "skipped", None, (), width, height, length)
        return None

    def note(self, branch: Branch, target: Path, size: Size) -> None:
        self._new[system.relative(target, self._folder)] = [*self._making(branch, target), *size]
        del self._sources[target]
        if time.monotonic() > self._due:
            self.save()

    def save(self) -> None:
        started = time.monotonic()
        if self._new:
            entries = listed_in(self._folder) | self._new  # another job may share the folder
            kept = {name: each for name, each in entries.items() if (self._folder / name).exists()}
            with suppress(OSError):  # an output that the record lacks is only redone
                records.save(self._folder / NAME, {"outputs": kept}, self._stage)
                self._new = {}
        now = time.monotonic()
        self._due = now + max(_SAVE_SECONDS, 50 * (now - started))

    def _making(self, branch: Branch, target: Path) -> list[object]:
        steps, format = self._steps[branch.recipe].digest, branch.format and branch.format.name
        return [steps, branch.width, format, self._sources[target], state_of(target)]


def state_of(path: Path) -> list[object]:
    try:
        status = path.stat()
    except OSError:
        return []
    return [path.name, status.st_size, status.st_mtime_ns]
