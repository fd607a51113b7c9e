"""Multiply every picture by a mask, or correct it with a dark frame and a flat field.

python batch_multiply.py photos -o masked --mask vignette.png
python batch_multiply.py frames -o corrected --dark dark.tif --flat flat.tif
"""

import argparse
from functools import partial

import numpy as np

import imgops
from imgops import batch


def subtract(dark: batch.Picture, picture: batch.Picture) -> batch.Picture:
    samples, offset = np.asarray(picture), np.asarray(dark)
    if samples.shape != offset.shape:
        raise ValueError(f"its shape is {samples.shape}, and the dark frame's is {offset.shape}")
    difference = samples.astype(np.float64) - offset
    if samples.shape[2:] in ((2,), (4,)) and getattr(picture, "mode", None) != "CMYK":
        difference[..., -1] = samples[..., -1]  # alpha has no dark current
    rounded: batch.Picture = imgops.multiply(difference, 1, dtype=samples.dtype)  # stops at black
    return rounded


def gain(flat: batch.Picture) -> batch.Picture:
    """Return what brings each pixel of the flat field to its channel's mean; 1 for dead ones."""
    response = np.asarray(flat, np.float32)
    is_live = np.isfinite(response) & (response > 0)
    mean = response.mean(axis=(0, 1), dtype=np.float64, where=is_live)
    gains: batch.Picture = np.divide(mean, response, out=np.ones_like(response), where=is_live)
    return gains


def steps(arguments: argparse.Namespace) -> list[batch.Step]:
    chosen: list[batch.Step] = []
    if arguments.dark:
        chosen.append(partial(subtract, batch.read(arguments.dark)))
    if arguments.flat:
        flat = batch.read(arguments.flat)
        chosen.append(batch.Multiply(gain(chosen[0](flat) if arguments.dark else flat)))
    if arguments.mask:
        chosen.append(batch.Multiply(batch.read(arguments.mask)))
    if not chosen:
        raise ValueError("give --mask, --dark or --flat")
    return chosen


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--mask", metavar="FILE", help="white keeps a pixel, and black clears it")
    parser.add_argument("--dark", metavar="FILE", help="an exposure without light, to subtract")
    parser.add_argument("--flat", metavar="FILE", help="an exposure of an evenly lit field")
    raise SystemExit(batch.run_command(parser, steps))
