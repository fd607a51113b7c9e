"""A job for each of the steps and options that the main jobs do not use."""

from random import Random

from .job import Job
from .pictures import Source

# The peer's step, and the command's flags.
_OF_PHOTOS = {
    "overlay 1280": "--resize 1280x1280 --overlay logo.png --overlay-size 20%",
    "pad 256": "--resize 256x256 --fit pad --mode rgb",
    "gray 1280": "--resize 1280x1280 --mode gray",
    "no-orient 1280": "--resize 1280x1280 --no-orient",
    "max-bytes 60000": "--resize 1280x1280 --max-bytes 60k",
    "square": "--crop 1:1",
    "tilt 3.5": "--rotate 3.5",
}
_OF_STACKS = {
    "subtract": "--subtract dark.tif",
    "divide": "--divide flat.tif",
    **{f"project {each}": f"--project {each}" for each in ("max", "min", "mean", "median")},
    "channel": "--channel 1",
    "stretch": "--stretch 0.5,99.8",
    "bin": "--bin 2x2x2",
    "blur": "--blur 2x2x1",
}
_SLOW = ("project median", "stretch", "blur", "bin")


def _job(step: str, size: tuple[int, int], bits: int, target: float) -> Job:
    pixels = size[0] * size[1]
    if step in _OF_PHOTOS:
        files = 2 * round(8e7 / (pixels + 5e5))
        return Job(Source("jpg", size), step, "jpg", files, target, flags=_OF_PHOTOS[step])
    files = 2 * max(1, round((2e6 if step in _SLOW else 1.2e7) / pixels))
    source = Source("tif", size, "stack", 1, bits)
    return Job(source, step, "tif", files, target, "NumPy", flags=_OF_STACKS[step])


def drawn(rng: Random, target: float) -> Job:
    step = rng.choice([*_OF_PHOTOS, *_OF_STACKS])
    width = rng.randrange(*((1400, 4000) if step in _OF_PHOTOS else (300, 1100)))
    return _job(step, (width, round(width * rng.uniform(0.6, 1))), rng.choice((8, 16, 16)), target)


STEP_JOBS = [
    *(_job(step, (2560, 1600), 8, 1) for step in _OF_PHOTOS),
    *(_job(step, (1024, 768), 16, 1) for step in _OF_STACKS),
]
