"""What a job needs of its workers, wherever they are."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from imgops.batch._jobs.worker import Outcome
from imgops.batch._pipeline.branches import Branch

Task: TypeAlias = Any  # a file that was submitted


class WorkerLostError(Exception):
    """A task's worker died. Any of the tasks that it held may be the cause."""


class Engine(NamedTuple):
    submit: Callable[[Path, Mapping[Branch, Path]], Task]
    wait: Callable[[Collection[Task]], Collection[Task]]  # for some to finish
    outcomes: Callable[[Task], dict[Branch, Outcome]]
    workers: Callable[[], int]
