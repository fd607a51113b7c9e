"""The outputs of one source, and the steps that lead to each."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeAlias

from imgops.batch._document.pictures import Size, Step
from imgops.batch._formats import Format
from imgops.batch._options import Options, formats_of
from imgops.batch._steps.base import BaseStep
from imgops.batch._steps.depth import EightBits
from imgops.batch._steps.function import CustomStep
from imgops.batch._steps.mode import ToMode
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
    def of(cls, given: Sequence[Step], options: Options) -> "Recipe":
        if not all(map(callable, given := tuple(given))):
            raise TypeError("each step must be a function that takes a picture and returns one")
        ours = (step if isinstance(step, BaseStep) else CustomStep(step) for step in given)
        steps = tuple(part for step in ours for part in step.parts())
        if mode := options["mode"]:  # late, when there are fewest pixels
            steps = _with(
                ToMode(mode, bool(options["depth"])), steps, before=lambda step: step.paints
            )
        if options["depth"]:  # last, so that our steps lose nothing; but functions get Images
            steps = _with(EightBits(), steps, before=lambda step: isinstance(step, CustomStep))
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


def branches_of(
    recipes: Mapping[str, Recipe], options: Options, size: Size | None
) -> dict[Branch, Size | None]:
    """Those of a source of this size, each with the size of its result."""
    formats: Sequence[Format | None] = [*formats_of(options)] or [None]
    return {
        Branch(folder, width, format): result
        for folder, recipe in recipes.items()
        for (width, result), format in product(recipe.outputs(size), formats)
    }


def _with(added: BaseStep, steps: Run, before: Callable[[BaseStep], bool]) -> Run:
    """Add a step at the end, and also before the first that needs it."""
    at = next((at for at, step in enumerate(steps) if before(step)), None)
    return (*steps, added) if at is None else (*steps[:at], added, *steps[at:], added)


def _size_after(steps: Run, size: Size) -> Size:
    for step in steps:
        size = step.size_for(size)
    return size
