"""Other people's programs, unchanged, with and without a drop-in."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from . import inputs
from .case import Case, Section, Trial
from .inputs import Array

PHOTOS, FRAMES, SIDE = 12, 6, 1024

Pipeline = Callable[[Array], Any]


@cache
def _album() -> tempfile.TemporaryDirectory[str]:
    album = tempfile.TemporaryDirectory()
    Path(album.name, "sigal.conf.py").write_text("img_size = (1600, 1600)")
    Path(album.name, "photos").mkdir()
    for number in range(PHOTOS):
        path = Path(album.name, "photos", f"{number}.jpg")
        inputs.image(inputs.TWELVE_MP, "RGB").save(path, quality=92)
    return album


def _gallery(*launcher: str) -> dict[Path, bytes]:
    command = [sys.executable, *launcher, "-m", "sigal", "build", "-f", "-n", "1", "photos", "site"]
    subprocess.run(command, cwd=_album().name, check=True, capture_output=True)
    return {path: path.read_bytes() for path in Path(_album().name, "site").rglob("*.jpg")}


def _sigal(installs: bool) -> Trial:
    if not installs:
        return Trial(_gallery)
    expected = _gallery()
    assert len(expected) == 2 * PHOTOS
    return Trial(partial(_gallery, "-m", "imgops.pil"), expected.__eq__)


@cache
def _spots() -> Array:
    """Nuclei or stars, on an uneven and noisy background."""
    rng = np.random.default_rng(0)
    points = (rng.random((SIDE, SIDE)) < 4e-4) * 3e5
    light = import_module("scipy.ndimage").gaussian_filter(points, 4) + np.linspace(300, 900, SIDE)
    return np.asarray(rng.poisson(light), np.uint16)


def count_nuclei(frame: Array) -> Any:
    skimage, ndimage = import_module("skimage"), import_module("scipy.ndimage")
    flat = skimage.morphology.white_tophat(skimage.filters.median(frame), np.ones((25, 25)))
    smooth = skimage.filters.gaussian(flat, 2)
    mask = smooth > skimage.filters.threshold_otsu(smooth)
    distance = ndimage.distance_transform_edt(mask)
    seeds = skimage.measure.label(skimage.morphology.local_maxima(distance))
    return skimage.segmentation.watershed(-distance, seeds, mask=mask)


def find_blobs(frame: Array) -> Any:
    return import_module("skimage.feature").blob_log(frame, 2, 8, 5, threshold=0.005)


def find_edges(frame: Array) -> Any:
    return import_module("skimage.feature").canny(frame, 2, 50, 150)


def align_frames(frame: Array) -> Any:
    ndimage, offset = (
        import_module("scipy.ndimage"),
        import_module("skimage.registration").phase_cross_correlation,
    )
    frames = (np.roll(frame, number, 1).astype(np.float32) for number in range(FRAMES))
    return np.mean([ndimage.shift(each, offset(frame, each)[0] + 0.5) for each in frames], 0)


def fit_background(frame: Array) -> Any:
    return (
        import_module("photutils.background").Background2D(frame.astype(np.float32), 64).background
    )


def _pipeline(pipeline: Pipeline, installs: bool) -> Trial:
    if not installs:
        return Trial(partial(pipeline, _spots()))
    ndimage = import_module("imgops.ndimage")
    ndimage.uninstall()
    expected = pipeline(_spots())
    assert np.any(expected)
    ndimage.install()
    return Trial(partial(pipeline, _spots()), partial(np.array_equal, expected))


THIRD_PARTY = Section(
    "Other people's programs",
    f"Each gives the same result with and without a drop-in. sigal builds a gallery of {PHOTOS}"
    " JPEGs of 12 MP, at 1600 pixels, and is timed as a whole process. The others are the usual"
    f" calls of each library on {SIDE}×{SIDE} uint16 spots: a median, a top-hat, a threshold and a"
    " watershed count nuclei; `blob_log` finds blobs, and `canny` edges; `phase_cross_correlation`"
    f" and `shift` align {FRAMES} frames; and `Background2D` fits a background.",
    [
        Case("sigal: gallery", partial(_sigal, True), {"Pillow": partial(_sigal, False)}, 1, False),
        *(
            Case(
                f"{library}: {pipeline.__name__.replace('_', ' ')}",
                partial(_pipeline, pipeline, True),
                {"SciPy": partial(_pipeline, pipeline, False)},
                1,
                False,
            )
            for library, pipelines in [
                ("scikit-image", [count_nuclei, find_blobs, find_edges, align_frames]),
                ("photutils", [fit_background]),
            ]
            for pipeline in pipelines
        ),
    ],
)
