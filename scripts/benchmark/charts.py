"""The results as pictures."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import imgops

from . import inputs
from .rank import SWEEP_CONTENTS, SWEEP_SIZES, SWEEP_TYPES, sweep_name
from .report import OURS, Times, fastest_peer, rounded
from .worker import CASES

HEADLINES = (
    "median 5, uint8",
    "median 7, uint8",
    "median 31, uint8",
    "median 31, uint16",
    "resize RGB",
    "resize float32 array",
    "Pillow resize, Lanczos, RGB 4000×3000",
    "Pillow MedianFilter(5), RGB 4000×3000",
    "multiply float16",
    "folder",
)


def headline(times: Times, path: Path) -> None:
    figure = Figure((8, 3.6), layout="constrained")
    axes = figure.subplots()
    peers, ratios = zip(*(fastest_peer(CASES[name], times) for name in HEADLINES), strict=True)
    bars = axes.barh(HEADLINES, [ratio - 1 for ratio in ratios], left=1)
    labels = (f"{rounded(ratio)}× {peer}" for peer, ratio in zip(peers, ratios, strict=True))
    for bar, ratio, label in zip(bars, ratios, labels, strict=True):
        axes.text(max(ratio, 1) * 1.08, bar.get_center()[1], label, va="center", size=9)
    axes.set(xscale="log", xlim=(0.6, 12 * max(ratios)), xlabel="the peer's time over imgops's")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    figure.savefig(path, dpi=100)


def window_sizes(times: Times, path: Path) -> None:
    figure = Figure((11, 3.8), layout="constrained")
    for axes, dtype in zip(figure.subplots(1, 3, sharey=True), SWEEP_TYPES, strict=True):
        lines = [(OURS, content) for content in SWEEP_CONTENTS] + [
            ("OpenCV", "photo"),
            ("SciPy", "photo"),
        ]
        for contender, content in lines:
            by_size = {size: times[sweep_name(dtype, content, size)] for size in SWEEP_SIZES}
            points = {
                size: 1000 * row[contender] for size, row in by_size.items() if contender in row
            }
            style = ".-" if contender == OURS else ".--"
            axes.loglog(list(points), list(points.values()), style, label=f"{contender}, {content}")
        axes.set(title=dtype, xlabel="window size")
        axes.set_xticks(ticks := (3, 7, 15, 31, 61, 201), map(str, ticks))
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("milliseconds")
    figure.axes[-1].legend(loc="lower right")
    figure.savefig(path, dpi=100)


def before_and_after(path: Path) -> None:
    """For the README: a photo with a tenth of its samples ruined, beside its median."""
    samples = inputs.array((600, 400), "RGB").copy()
    chance = np.random.default_rng(0).random(samples.shape)
    samples[chance < 0.05], samples[chance > 0.95] = 0, 255
    Image.fromarray(np.hstack([samples, imgops.median_filter(samples, 3)])).save(path, quality=85)
