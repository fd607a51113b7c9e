"""What a step does besides computing pixels: all that a job needs to know about it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol, runtime_checkable

from imgops.batch._document.pictures import Size, Step
from imgops.resample._weights import FilterName


class Effect(NamedTuple):
    """The defaults are what is assumed of a plain function."""

    size_for: Callable[[Size], Size] | None = None  # the result's, if it is known beforehand
    rescales: bool = True  # a new size shows the same scene, so the resolution follows it
    keeps_palette: bool = False  # it takes indices, which may be class labels, as they are
    smooth_filter: FilterName | None = None  # of a resize that can start from a reduced decode


@runtime_checkable
class DescribedStep(Protocol):
    @property
    def _effect(self) -> Effect: ...


def effect_of(step: Step) -> Effect:
    return step._effect if isinstance(step, DescribedStep) else Effect()
