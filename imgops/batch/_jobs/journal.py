"""The journal by which an in-place job, run again after an interruption, does only the rest.

Before the first file of a folder is replaced, a journal there lists the time at which each file was
modified, and the time that its result will be given. A rename then changes a file and its entry's
meaning in one step, so there is no moment at which a kill could part the two.
"""

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from imgops._core import system
from imgops.batch._jobs import records
from imgops.batch._jobs.result import Result
from imgops.batch._jobs.staging import Stage, discard

_PATTERN = ".imgops-*.journal"
_COARSEST_NANOSECONDS = 2 * 10**9  # of any file system's times: FAT's
_MISSING, _FAILED = -1, -2  # in place of a time: of no file, and of a result that was never made
_MOST_FELLOWS = 16  # all of them would make the journals of a large tree quadratic


class Entry(NamedTuple):
    """What one journal says of one folder."""

    journal: Path
    steps: str  # the job's fingerprint
    has_ended: bool  # every file had its turn, but some failed
    times: dict[str, list[int]]  # of each file, before and after
    fellows: list[Path]  # the job's next folders, by which a run over a part of it knows that it is


class Journal:
    def __init__(self, files: Iterable[Path], steps: str, stage: Stage) -> None:
        """Raise ValueError if an earlier job's journal cannot be used."""
        names: dict[Path, set[str]] = defaultdict(set)
        for file in files:
            names[file.parent].add(file.name)
        found = [
            each for path in names for journal in path.glob(_PATTERN) for each in _read(journal)
        ]
        named = {path for _, entry in found if entry.steps == steps for path in entry.fellows}
        own = [path.resolve() for path in names]
        self._left_out = sorted(path for path in named - {*own} if path.is_dir())[:_MOST_FELLOWS]
        ring, self._folders = [*own, *own[:_MOST_FELLOWS]], dict[Path, _Folder]()
        for at, path in enumerate(names):
            fellows = [*self._left_out, *ring[at + 1 : at + 1 + _MOST_FELLOWS]]
            relative = sorted({system.relative(each, own[at]) for each in fellows})
            self._folders[path] = _Folder(path, names[path], relative, steps, stage)
        for path, entry in found:
            if path in self._folders:
                self._folders[path].take_over(entry)
        self._is_needed = bool(found) or sum(map(len, names.values())) > 1  # one file has no rest

    def obstacle(self, source: Path, target: Path) -> Result | None:
        folder = self._folders[target.parent]
        if target.name in folder.done:
            return Result(source, target, "skipped")
        if error := folder.doubts.get(target.name):
            return Result(source, target, "failed", error)
        return None

    def prepare(self, target: Path, staged: Path) -> None:
        """Call this before `staged` replaces `target`."""
        if self._is_needed:
            self._folders[target.parent].mark(staged)

    def finish(self) -> None:
        """Every file has had its turn. While any is left, the next run must know the others."""
        folders = list(self._folders.values())
        if self._left_out or any(folder.has_rest() for folder in folders):
            with suppress(OSError):  # the job then only counts as interrupted
                for folder in folders:
                    folder.end()
            return
        if len(folders) > 1:  # the journals cannot all go at once, so the last speaks for all
            with suppress(OSError):
                folders[-1].save(has_ended=True, others=folders[:-1])
        for folder in folders:
            folder.forget()


def _read(journal: Path) -> Iterator[tuple[Path, Entry]]:
    try:
        record = records.load(journal)
    except FileNotFoundError:
        return  # its job has just ended
    except records.UnusableRecordError as error:
        raise ValueError(
            f"the journal {journal} of an earlier in-place job {error}, so it is unknown"
            " which files that job changed: check them, and then delete the journal"
        ) from None
    fellows = [(journal.parent / each).resolve() for each in record["fellows"]]
    for folder, times in record["folders"].items():
        path = Path(os.path.normpath(journal.parent / folder))
        yield path, Entry(journal, record["steps"], record["has_ended"], times, fellows)


class _Folder:
    def __init__(
        self, path: Path, names: set[str], fellows: list[str], steps: str, stage: Stage
    ) -> None:
        self._path, self._names, self._fellows = path, names, fellows
        self._steps, self._stage = steps, stage
        self._journal = path / _PATTERN.replace("*", stage.job)
        self._earlier: list[Path] = []  # the journals that this one replaces
        self._times: dict[str, list[int]] = {}
        self._result_time: int | None = None
        self.done: set[str] = set()
        self.doubts: dict[str, str] = {}

    def take_over(self, entry: Entry) -> None:
        if entry.steps == self._steps:  # a result is known by its time, even if it was renamed
            results = {after for _, after in entry.times.values()}
            times = {name: self._time_of(name) for name in self._names - entry.times.keys()}
            renamed = {name: [0, time] for name, time in times.items() if time in results}
            entry = entry._replace(times=entry.times | renamed)
        if not (shared := self._names & entry.times.keys()):
            return
        if entry.steps != self._steps and not entry.has_ended:
            raise ValueError(
                f"an in-place job with other steps or options was interrupted in {self._path}:"
                f" run it again to finish it, or delete {entry.journal}"
            )
        if entry.journal.parent == self._path:
            self._earlier.append(entry.journal)
        for name, (before, after) in entry.times.items() if entry.steps == self._steps else ():
            now = self._time_of(name)
            if now == after or name not in self._times:
                self._times[name] = [before, after]
            if name in shared and now == after:
                self.done.add(name)
            elif after != _FAILED and now not in (before, after, _MISSING):
                self.doubts[name] = (
                    "it was modified after an unfinished run of this job, which may have changed it"
                    f" already: check it, delete {self._path / _PATTERN}, and name only the files"
                    " that still need the job"
                )

    def mark(self, staged: Path) -> None:
        if self._result_time is None:
            pending = self._names - self.done - self.doubts.keys()
            before = {name: self._time_of(name) for name in pending}
            result_time = _unused_time(staged, set(before.values()))
            self._times |= {name: [old, result_time] for name, old in before.items()}
            self.save(has_ended=False)
            self._result_time = result_time
        os.utime(staged, ns=(self._result_time,) * 2)

    def has_rest(self) -> bool:
        """Tell whether a file may still need the job, in this run or in the one that it resumes."""
        is_in_doubt = self.doubts.keys() - self.done or self._names - self._times.keys()
        return bool(is_in_doubt) or any(map(self._is_waiting, self._times))

    def end(self) -> None:
        if self._result_time is not None and self._names >= self._times.keys():
            for name in filter(self._is_waiting, self._times):  # so that it may be repaired
                self._times[name][1] = _FAILED
            self.save(has_ended=True)

    def forget(self) -> None:
        for journal in (*self._earlier, self._journal):
            discard(journal)

    def save(self, has_ended: bool, others: Iterable["_Folder"] = ()) -> None:
        folders = {system.relative(each._path, self._path): each._times for each in (self, *others)}
        record = {"steps": self._steps, "has_ended": has_ended, "folders": folders}
        records.save(self._journal, record | {"fellows": self._fellows}, self._stage)
        while self._earlier:
            discard(self._earlier.pop())

    def _is_waiting(self, name: str) -> bool:
        (before, after), now = self._times[name], self._time_of(name)
        return now == before or (after == _FAILED and now != _MISSING)

    def _time_of(self, name: str) -> int:
        try:
            return (self._path / name).stat().st_mtime_ns
        except OSError:
            return _MISSING


def _unused_time(staged: Path, taken: set[int]) -> int:
    """Return the present time as this file system rounds it, or a later one if a file has that."""
    wanted = time.time_ns()
    for _ in range(len(taken) + 1):
        os.utime(staged, ns=(wanted, wanted))
        if (rounded := staged.stat().st_mtime_ns) not in taken:
            return rounded
        wanted += _COARSEST_NANOSECONDS
    raise OSError("this file system does not keep the times of files, which the journal needs")
