"""What a step does besides computing pixels: all that a job needs to know about it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol, runtime_checkable

import imgops
from imgops.batch._document.pictures import Size, Step
from imgops.resample._weights import FilterName


class Effect(NamedTuple):
    size_for: Callable[[Size], Size] | None = None  # the result's, if it is known beforehand
    rescales: bool = False  # a new size shows the same scene, so the resolution follows it
    keeps_palette: bool = False  # it takes indices, which may be class labels, as they are
    smooth_filter: FilterName | None = None  # of a resize that can start from a reduced decode
    is_foreign: bool = False  # a user's function, which may alter its input or expect an Image


@runtime_checkable
class DescribedStep(Protocol):
    @property
    def _effect(self) -> Effect: ...


def effect_of(step: Step) -> Effect:
    if isinstance(step, DescribedStep):
        return step._effect
    function, keywords = (step.func, step.keywords) if isinstance(step, partial) else (step, {})
    if not any(function is ours for ours in vars(imgops).values()):
        return Effect(is_foreign=True)
    return Effect(rescales=function in (imgops.resize, imgops.upsample) and not keywords.get("box"))
