"""The results as pictures."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

import imgops

from . import inputs, report
from .case import OURS, Case
from .curves import (
    CONTENTS,
    MEBIBYTES,
    MOVES,
    RADII,
    RADIUS_CURVES,
    WINDOWS,
    output_name,
    window_name,
)
from .rank import TYPES
from .report import Times, fastest_peer, rounded
from .worker import CASES

HEADLINES = (
    "program: thumbnail",
    "program: sharpen",
    "program: straighten",
    "program: augment",
    "median 5, uint8",
    "median 7, uint8",
    "median 31, uint8",
    "median 31, uint16",
    "resize RGB",
    "resize float32 array",
    "Pillow resize, Lanczos, RGB 4000×3000",
    "Gaussian 2, uint8 RGB",
    "Pillow GaussianBlur(2), RGB",
    "Pillow MedianFilter(5), RGB 4000×3000",
    "multiply float16",
    "folder",
)


def headline(times: Times, path: Path) -> None:
    figure = Figure((8, 5), layout="constrained")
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
    for axes, dtype in zip(figure.subplots(1, 3, sharey=True), TYPES, strict=True):
        lines = [(OURS, content) for content in CONTENTS] + [
            ("OpenCV", "photo"),
            ("SciPy", "photo"),
        ]
        for contender, content in lines:
            by_size = {size: times[window_name(dtype, content, size)] for size in WINDOWS}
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


def radii(times: Times, path: Path) -> None:
    figure = Figure((11, 3.8), layout="constrained")
    for axes, title in zip(figure.subplots(1, 3, sharey=True), RADIUS_CURVES, strict=True):
        for label, cases in RADIUS_CURVES[title].items():
            ours = [1000 * times[case.name][OURS] for case in cases]
            theirs = [1000 * times[case.name][fastest_peer(case, times)[0]] for case in cases]
            (line,) = axes.loglog(RADII, ours, ".-", label=label)
            axes.loglog(RADII, theirs, "--", color=line.get_color(), linewidth=1)
        axes.set(title=title, xlabel="radius or sigma")
        axes.set_xticks(ticks := (1, 4, 16, 64, 250), map(str, ticks))
        axes.grid(alpha=0.3)
        axes.legend(loc="upper left")
    figure.axes[0].set_ylabel("milliseconds")
    figure.savefig(path, dpi=100)


def output_sizes(times: Times, path: Path) -> None:
    figure = Figure((11, 3.4), layout="constrained")
    for axes, move in zip(figure.subplots(1, 3, sharey=True), MOVES, strict=True):
        for label, reused in [("fresh", False), ("reused", True)]:
            cases = [CASES[output_name(move, size, reused)] for size in MEBIBYTES]
            axes.plot(
                MEBIBYTES, [fastest_peer(case, times)[1] for case in cases], ".-", label=label
            )
        axes.set(title=move, xlabel="MiB of output", xscale="log")
        axes.set_xticks(ticks := (1, 4, 16, 64, 256, 1024), map(str, ticks))
        axes.axhline(1, color="black", linewidth=0.8)
        axes.grid(alpha=0.3)
    figure.axes[0].set(ylabel="a copy's time over imgops's", ylim=(0, None))
    figure.axes[-1].legend(loc="lower right")
    figure.savefig(path, dpi=100)


def sweep(cases: list[Case], times: Times, path: Path) -> None:
    figure = Figure((11, 3.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    ratios, jumps = report.sweep_ratios(cases, times), report.sweep_jumps(cases, times)
    by_peer: dict[str, list[float]] = {}
    for case in cases:
        if case.name in ratios:
            by_peer.setdefault(fastest_peer(case, times)[0], []).append(ratios[case.name])
    by_step: dict[str, list[float]] = {}
    for (_, step), jump in jumps.items():
        by_step.setdefault(step, []).append(jump)
    for axes, groups, ticks, limit, label in [
        (left, by_peer, (0.25, 1, 4, 16, 64), report.SLOW_RATIO, "the peer's time over imgops's"),
        (
            right,
            by_step,
            (0.25, 0.5, 1, 2, 4, 16),
            report.STEEP_JUMP,
            "time after a step, over before",
        ),
    ]:
        values = [np.clip(group, ticks[0], ticks[-1]) for group in groups.values()]
        axes.hist(
            values, np.geomspace(ticks[0], ticks[-1], 41).tolist(), stacked=True, label=[*groups]
        )
        axes.set(xscale="log", xlabel=f"{label}; the end bars hold all beyond", ylabel="cases")
        axes.set_xticks(ticks, map(str, ticks))
        axes.minorticks_off()
        axes.axvline(limit, color="black", linewidth=0.8)
        axes.legend(fontsize=8)
    figure.savefig(path, dpi=100)


def before_and_after(path: Path) -> None:
    """For the README: a photo with a tenth of its samples ruined, beside its median."""
    samples = inputs.array((600, 400), "RGB").copy()
    chance = np.random.default_rng(0).random(samples.shape)
    samples[chance < 0.05], samples[chance > 0.95] = 0, 255
    Image.fromarray(np.hstack([samples, imgops.median_filter(samples, 3)])).save(path, quality=85)
