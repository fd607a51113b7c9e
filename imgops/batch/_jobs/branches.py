"""The outputs of one source, and the steps that lead to each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from imgops.batch._document.pictures import Size, Step
from imgops.batch._steps.effect import Effect, effect_of, size_after


@dataclass(frozen=True)  # and not a tuple, which Dask would turn into a plain one
class Branch:
    recipe: str = ""
    width: int | None = None
    format: str | None = None


class Recipe(NamedTuple):
    """Steps, cut where they branch into widths."""

    shared: tuple[Step, ...]
    fork: Step | None = None
    rest: tuple[Step, ...] = ()

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Recipe":
        if not all(map(callable, steps := tuple(steps))):
            raise TypeError("steps must be functions from picture to picture")
        simple = tuple(part for step in steps for part in effect_of(step).parts or [step])
        forks = [at for at, step in enumerate(simple) if effect_of(step).widths]
        if len(forks) > 1:
            raise ValueError("steps can branch into widths only once")
        return (
            cls(simple[: forks[0]], simple[forks[0]], simple[forks[0] + 1 :])
            if forks
            else cls(simple)
        )

    def own_steps(self, width: int | None) -> tuple[Step, ...]:
        at_width = self.fork and effect_of(self.fork).at_width
        return (at_width(width), *self.rest) if at_width and width else ()

    def opening(self, width: int | None) -> Effect:
        steps = self.shared or self.own_steps(width)
        return effect_of(steps[0]) if steps else Effect()

    def outputs(self, size: Size | None) -> Iterator[tuple[int | None, Size | None]]:
        """The width of each branch, and the size of its result, if the source's is known."""
        size = size and size_after(self.shared, size)
        if not (self.fork and size):
            yield None, size
            return
        for width in sorted({min(width, size[0]) for width in effect_of(self.fork).widths}):
            yield width, size_after(self.own_steps(width), size)
