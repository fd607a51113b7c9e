"""The outputs of one source, and the steps that lead to each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from imgops.batch._document.pictures import Size, Step
from imgops.batch._formats import Format
from imgops.batch._steps.base import BaseStep
from imgops.batch._steps.depth import EightBits
from imgops.batch._steps.function import CustomStep
from imgops.batch._steps.resize import Widths

Run: TypeAlias = tuple[BaseStep, ...]  # steps that follow each other without branching


@dataclass(frozen=True)  # and not a tuple, which Dask would turn into a plain one
class Branch:
    recipe: str = ""
    width: int | None = None
    format: Format | None = None


class Recipe(NamedTuple):
    """Steps, cut where they branch into widths."""

    shared: Run
    fork: Widths | None = None
    rest: Run = ()

    @classmethod
    def of(cls, given: Sequence[Step], depth: int | None = None) -> "Recipe":
        if not all(map(callable, given := tuple(given))):
            raise TypeError("each step must be a function that takes a picture and returns one")
        steps = tuple(step if isinstance(step, BaseStep) else CustomStep(step) for step in given)
        if depth:  # last, so that our steps lose nothing; but users' functions then get Images
            at = next((at for at, each in enumerate(steps) if isinstance(each, CustomStep)), None)
            steps = steps if at is None else (*steps[:at], EightBits(), *steps[at:])
            steps = (*steps, EightBits())
        forks = [(at, step) for at, step in enumerate(steps) if isinstance(step, Widths)]
        if len(forks) > 1:
            raise ValueError("steps can branch into widths only once")
        for at, fork in forks:
            return cls(steps[:at], fork, steps[at + 1 :])
        return cls(steps)

    @property
    def is_ours(self) -> bool:
        """Tell whether no step is a user's function or class."""
        steps = *self.shared, *filter(None, [self.fork]), *self.rest
        return all(
            type(step).__module__.startswith("imgops.") and not isinstance(step, CustomStep)
            for step in steps
        )

    def runs(self, width: int | None) -> dict[int | None, Run]:
        """Return a branch's steps: the shared ones under None, and its own under its width."""
        runs = {None: self.shared, width: self._own(width)} if width else {None: self.shared}
        return {key: steps for key, steps in runs.items() if steps}

    def first_step(self, width: int | None) -> BaseStep | None:
        return next(iter(self.shared or self._own(width)), None)

    def outputs(self, size: Size | None) -> Iterator[tuple[int | None, Size | None]]:
        """Yield the width of each branch, and the size of its result if the source's is known."""
        size = size and _size_after(self.shared, size)
        if not (self.fork and size):
            yield None, size
            return
        for width in sorted({min(width, size[0]) for width in self.fork.widths}):
            yield width, _size_after(self._own(width), size)

    def _own(self, width: int | None) -> Run:
        return (self.fork.at_width(width), *self.rest) if self.fork and width else ()


def _size_after(steps: Run, size: Size) -> Size:
    for step in steps:
        size = step.size_for(size)
    return size
