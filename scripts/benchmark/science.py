"""`imgops.ndimage` and volumes, beside SciPy."""

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from typing import Any

import numpy as np

from .case import Case, Section, Trial
from .inputs import FULL_HD, Array, InputSpec

ScipyCall = Callable[[Any, Array], Array]  # of `ndimage` and the input

PLANE, VOLUME, FRAMES = FULL_HD[::-1], (46, 160, 200), (23, 600, 1920)


@cache
def _input(shape: tuple[int, ...], dtype: str) -> Array:
    """Each plane of a volume is a little further along the photograph."""
    *_, depth, height, width = 1, *shape
    photo = InputSpec((width + depth, height + depth), 1, dtype.replace("bool", "uint8")).parts()[0]
    planes = np.stack([photo[z : z + height, z : z + width] for z in range(depth)]).reshape(shape)
    return planes > 100 if dtype == "bool" else planes


def _trial(
    call: ScipyCall, shape: tuple[int, ...], dtype: str, is_filter: bool, is_ours: bool
) -> Trial:
    from scipy import ndimage

    source = _input(shape, dtype)
    if not is_ours:
        return Trial(partial(call, ndimage, source))

    def equals_stock(result: Array) -> bool:
        """A volume's corner, since SciPy takes long. No window here reaches as far as the cut."""
        if call is pipeline or source.ndim == 2 or not is_filter:
            return np.array_equal(result, call(ndimage, source))
        return np.array_equal(result[:, :9, :9], call(ndimage, source[:, :20, :20])[:, :9, :9])

    return Trial(partial(call, import_module("imgops.ndimage"), source), equals_stock)


def pipeline(ndimage: Any, stack: Array) -> Array:
    cleaned = ndimage.white_tophat(ndimage.median_filter(stack, 3), (1, 25, 25))
    smooth = ndimage.gaussian_filter(cleaned.astype(np.float32), 1.5)
    objects: Array = ndimage.binary_opening(smooth > 2 * smooth.mean())
    return objects


def beside_scipy(
    name: str, call: ScipyCall, shape: tuple[int, ...], dtype: str, target: float | None
) -> Case:
    ours, theirs = (
        partial(_trial, call, shape, dtype, "order" not in name, is_ours)
        for is_ours in (True, False)
    )
    return Case(
        f"ndimage {name}, {dtype}",
        ours,
        {"SciPy": theirs},
        target,
        shape[0] > 500 or len(shape) > 2,
    )


def calling(name: str, *arguments: Any) -> ScipyCall:
    return lambda ndimage, source: getattr(ndimage, name)(source, *arguments)


@cache
def _rippled(shape: tuple[int, ...]) -> Array:
    places = np.indices(shape, float)
    return np.asarray(places + 3 * np.sin(places[::-1] / 40))


def _interpolations(order: int) -> list[tuple[str, ScipyCall, float]]:
    shear = np.array([[0.9, 0.2], [-0.1, 1.05]])
    return [
        ("zoom 1.5", lambda ndimage, a: ndimage.zoom(a, 1.5, order=order), 12),
        ("shift", lambda ndimage, a: ndimage.shift(a, 2.3, order=order), 12),
        ("rotate 17°", lambda ndimage, a: ndimage.rotate(a, 17, reshape=False, order=order), 6),
        ("affine_transform", lambda ndimage, a: ndimage.affine_transform(a, shear, order=order), 6),
        (
            "map_coordinates",
            lambda ndimage, a: ndimage.map_coordinates(a, _rippled(a.shape), order=order),
            5,
        ),
    ]


def _stack_median(is_ours: bool) -> Trial:
    import imgops

    frames = _input(FRAMES, "uint16")
    median: Any = imgops.stack_median if is_ours else np.median
    return Trial(partial(median, frames, 0), partial(np.array_equal, np.median(frames, 0)))


def _stack_with_holes(share: float) -> Trial:
    import imgops

    frames = _input(FRAMES, "float32").copy()
    frames[np.random.default_rng(0).random(FRAMES) < share] = np.nan
    return Trial(
        partial(imgops.stack_median, frames, nan="omit" if share else "propagate"),
        lambda result: np.array_equal(result[:9], np.nanmedian(frames[:, :9], 0)),
    )


def _deep_stack(frames: int) -> Trial:
    """Any number of frames has the same samples in all."""
    import imgops

    stack = _input(PLANE, "uint16").ravel()[:2_000_000].repeat(4).reshape(frames, -1)
    stack = np.random.default_rng(0).permuted(stack, axis=0)
    return Trial(partial(imgops.stack_median, stack), partial(np.array_equal, np.median(stack, 0)))


def _scikit_image(name: str, installs: bool) -> Trial:
    from skimage import filters, morphology, transform

    source, disk = _input((540, 960), "uint16"), morphology.disk(5)  # type: ignore[no-untyped-call]
    call: Any = {
        "gaussian": partial(filters.gaussian, source, 2),
        "median": partial(filters.median, source, disk),
        "white_tophat": partial(morphology.white_tophat, source, disk),
        "resize": partial(transform.resize, source, (800, 1400)),
        "rescale": partial(transform.rescale, source, 0.4),
    }[name]
    if not installs:
        return Trial(call)
    ndimage = import_module("imgops.ndimage")
    ndimage.uninstall()
    expected = call()
    ndimage.install()
    return Trial(call, partial(np.array_equal, expected))


_WEIGHTS = np.random.default_rng(0).random((5, 5))

SCIENCE = Section(
    "SciPy's drop-in, and volumes",
    "The same call from `scipy.ndimage` and from `imgops.ndimage`, with the same result. Planes are"
    " 1920×1080, and volumes 46×160×200. The pipeline is a 3-D median, a top-hat, a 3-D Gaussian, a"
    " threshold and a binary opening. The stack has 23 frames of 1920×600. scikit-image runs with"
    " and without `install()`, on 960×540 uint16, with a sigma of 2 or a disk of radius 5. It"
    " resizes to 1400×800, and rescales by 0.4.",
    [
        beside_scipy("gaussian_filter 2", calling("gaussian_filter", 2), PLANE, "float32", 7),
        beside_scipy("gaussian_filter 9", calling("gaussian_filter", 9), PLANE, "uint16", 7),
        beside_scipy(
            "3-D gaussian_filter 1.5", calling("gaussian_filter", 1.5), VOLUME, "float32", 6
        ),
        beside_scipy("uniform_filter 13", calling("uniform_filter", 13), PLANE, "float32", 3),
        beside_scipy("convolve 5×5", calling("convolve", _WEIGHTS), PLANE, "float32", 8),
        *(
            beside_scipy(
                f"3-D median_filter {side}", calling("median_filter", side), VOLUME, "uint16", goal
            )
            for side, goal in [(3, 250), (5, 100), (9, 100)]
        ),
        beside_scipy("white_tophat 51", calling("white_tophat", 51), PLANE, "uint16", 20),
        beside_scipy(
            "binary_opening 5×5", calling("binary_opening", np.ones((5, 5))), PLANE, "bool", 50
        ),
        *(
            beside_scipy(f"{kind}{name}, order {order}", call, shape, "float32", target)
            for order in (1, 3)
            for kind, shape in [("", PLANE), ("3-D ", VOLUME)]
            for name, call, target in _interpolations(order)
            if not kind or name.startswith(("zoom", "shift"))
        ),
        beside_scipy("pipeline", pipeline, VOLUME, "uint16", 10),
        Case(
            "stack_median, uint16",
            partial(_stack_median, True),
            {"NumPy": partial(_stack_median, False)},
            12,
        ),
        Case(
            "stack_median, float32, omitting 1% NaN",
            partial(_stack_with_holes, 0.01),
            {"imgops without NaN": partial(_stack_with_holes, 0)},
            0.5,
        ),
        Case(
            "stack_median of 4000 frames, uint16",
            partial(_deep_stack, 4000),
            {"imgops, 2000 frames of twice the size": partial(_deep_stack, 2000)},
            0.5,
        ),
        *(
            Case(
                f"skimage {name}",
                partial(_scikit_image, name, True),
                {"scikit-image": partial(_scikit_image, name, False)},
                1,
            )
            for name in ("gaussian", "median", "white_tophat", "resize", "rescale")
        ),
    ],
)
