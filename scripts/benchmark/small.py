"""Small pictures, on which the way to the kernel counts as much as the kernel."""

from functools import partial

from .blur import BlurWorkload
from .case import Case, Section
from .inputs import InputSpec
from .memory import MultiplyWorkload
from .rank import RankWorkload
from .resize import ResizeWorkload
from .science import beside_scipy, calling

_TARGETS = {8: 0.5, 60: 0.8, 130: 1, 512: 1}
_SCIPY_TARGETS = {15: 0.9, 48: 0.9, 96: 1.3, 170: 1.3}
_SCIPY_CALLS = {
    "sobel": (),
    "gaussian_filter": (1,),
    "uniform_filter": (3,),
    "minimum_filter": (3,),
    "median_filter": (3,),
}


def _cases(side: int, channels: int, dtype: str) -> list[Case]:
    picture, smaller = InputSpec((side, side), channels, dtype), (side * 2 // 3,) * 2
    resizing = partial(ResizeWorkload, picture, smaller, antialias=False)
    workloads: dict[str, RankWorkload | BlurWorkload | ResizeWorkload | MultiplyWorkload] = {
        "median 3": RankWorkload(picture, (3, 3)),
        "min 3": RankWorkload(picture, (3, 3), share=0),
        "Gaussian 1": BlurWorkload(picture, "Gaussian", 1),
        "bilinear": resizing("bilinear"),
        "nearest": resizing("nearest", antialias=True),
        "multiply": MultiplyWorkload(picture, "picture"),
    }
    kind = dtype + " RGB" * (channels == 3)
    return [
        Case(f"{name} of {side} px, {kind}", each.imgops, {"OpenCV": each.opencv}, target, False)
        for name, each in workloads.items()
        for target in [_TARGETS[side]]
    ]


SMALL = Section(
    "Small pictures",
    "Square arrays, in a loop of like calls, so imgops has kept its plan. Resizes are to two"
    " thirds, without antialiasing. SciPy's filters have a size of 3 or a sigma of 1.",
    [
        *(
            case
            for kind in [(3, "uint8"), (1, "float32")]
            for side in _TARGETS
            for case in _cases(side, *kind)
        ),
        *(
            beside_scipy(
                f"{name} of {side} px", calling(name, *rest), (side, side), "float64", goal
            )
            for side, goal in _SCIPY_TARGETS.items()
            for name, rest in _SCIPY_CALLS.items()
        ),
    ],
)
