"""Jobs with random formats, depths, sizes and steps."""

import math
from random import Random

from . import steps
from .job import COMMAND, CONVERT, Job
from .pictures import Source

SLOWEST_RATIO = 0.9

_SUFFIXES = {"jpg": 5, "png": 5, "webp": 3, "tif": 3, "gif": 1, "avif": 1}
_STEPS = {"resize": 8, "": 3, "median": 1, "blur": 1, "crop": 1, "rotate": 1, "flip": 1}
# Roughly libvips's nanoseconds for a pixel that it reads and writes, to give each job a like time.
_COSTS = {
    "jpg": (5, 4),
    "png": (15, 80),
    "webp": (12, 70),
    "tif": (12, 60),
    "gif": (8, 300),
    "avif": (20, 1500),
}
_FILE_NANOSECONDS, _JOB_NANOSECONDS = 2e6, 3e9


def job(seed: int, number: int) -> Job:
    rng = Random(f"{seed} {number}")
    if rng.random() < 0.2:
        return steps.drawn(rng, SLOWEST_RATIO)
    suffix, written = rng.choices(list(_SUFFIXES), list(_SUFFIXES.values()), k=2)
    (step,) = rng.choices(list(_STEPS), list(_STEPS.values()))
    if not step and suffix == written:  # imgops would only copy the coded pixels
        step = "resize"
    most = 2e6 if {suffix, written} & {"gif", "avif"} else 16e6
    pixels = math.exp(rng.uniform(math.log(5e4), math.log(most)))
    width = round(math.sqrt(pixels * rng.uniform(0.6, 1.8)))
    height, scale = round(pixels / width), rng.uniform(0.1, 0.8)
    channels = {"jpg": (1, 3, 3, 3), "png": (1, 2, 3, 3, 3, 4, 4), "gif": (3,)}
    source = Source(
        suffix,
        (width, height),
        "screenshot" if suffix in ("png", "gif") and rng.random() < 0.3 else "photo",
        rng.choice(channels.get(suffix, (3, 3, 4) + (1,) * (suffix == "tif"))),
        16 if suffix in ("png", "tif") and rng.random() < 0.3 else 8,
    )
    smaller = f"{round(width * scale)}x{round(height * scale)}"
    values = {
        "resize": smaller + "!",
        "median": rng.choice("35"),
        "blur": f"{rng.uniform(1, 6):.1f}",
        "crop": smaller + "+0+0",
        "rotate": "90",
        "flip": "horizontal",
    }
    share = scale**2 if step in ("resize", "crop") else 1
    each = pixels * source.bits / 8 * (_COSTS[suffix][0] + share * _COSTS[written][1])
    files = max(2, 2 * round(_JOB_NANOSECONDS / (_FILE_NANOSECONDS + each) / 2))
    interface = rng.choice((COMMAND, CONVERT))
    step = step and f"{step} {values[step]}"
    return Job(source, step, written, files, SLOWEST_RATIO, interface=interface)
