"""One call of each kind that takes any picture, for tests of what they have in common."""

import imgops

TURN = [[0.8, 0.5, -1], [-0.5, 0.8, 3]]
OPERATIONS = {
    "median": lambda image, **options: imgops.median_filter(image, 3, **options),
    "large rank": lambda image, **options: imgops.rank_filter(image, (19, 17), 99, **options),
    "min": lambda image, **options: imgops.min_filter(image, 4, **options),
    "resize": lambda image, **options: imgops.resize(image, (11, 6), **options),
    "nearest": lambda image, **options: imgops.resize(image, (11, 6), "nearest", **options),
    "warp": lambda image, **options: imgops.warp(image, TURN, (11, 6), **options),
    "gaussian": lambda image, **options: imgops.gaussian_filter(image, (1, 2), **options),
    "mean": lambda image, **options: imgops.mean_filter(image, 4, **options),
    "correlate": lambda image, **options: imgops.correlate(image, [[0.5, 1, -0.5]], **options),
    "sharpen": lambda image, **options: imgops.sharpen(image, **options),
    "multiply": lambda image, **options: imgops.multiply(image, 0.7, **options),
    "upsample": lambda image, **options: imgops.upsample(image, (2, 3), **options),
}
AVERAGES = ("resize", "warp", "gaussian", "mean", "sharpen")  # which weight colours by alpha
