"""Even out the lighting of scanned or photographed pages, so that the paper is white.

A median much wider than the strokes sees only paper. Dividing by it removes shadows and tint.

python clean_scans.py scans -o clean --window 101
"""

import argparse
from functools import partial

import numpy as np

import imgops
from imgops import batch


def whiten(page: batch.Picture, window: int) -> batch.Picture:
    if getattr(page, "mode", None) == "CMYK":
        raise ValueError("CMYK pages are not supported")
    samples = np.asarray(page)
    if samples.dtype == np.bool_:
        return page  # black and white already
    white = 1 if samples.dtype.kind == "f" else np.iinfo(samples.dtype).max
    paper = np.asarray(imgops.median_filter(samples, window, nan="omit"), np.float32)
    gain = np.divide(white, paper, out=np.ones_like(paper), where=paper > 0)
    return batch.Multiply(gain if gain.shape[2:] in ((), (3,)) else gain[..., :-1])(page)


def steps(arguments: argparse.Namespace) -> list[batch.Step]:
    if arguments.window < 3:
        raise ValueError(f"--window must be at least 3, not {arguments.window}")
    return [partial(whiten, window=arguments.window)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--window",
        type=int,
        default=101,
        help="the median's side, several times a letter's height (default: 101)",
    )
    raise SystemExit(batch.run_command(parser, steps))
