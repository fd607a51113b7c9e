"""Multiply every picture by a mask, or correct it with a dark frame and a flat field.

python batch_multiply.py photos -o masked --mask vignette.png
python batch_multiply.py frames -o corrected --dark dark.tif --flat flat.tif
"""

import argparse

from imgops import batch


def steps(arguments: argparse.Namespace) -> list[batch.Step]:
    chosen: list[batch.Step] = []
    if arguments.dark:
        chosen.append(batch.Subtract(arguments.dark))
    if arguments.flat:  # the flat field has the same dark current
        flat = chosen[0](batch.read(arguments.flat)) if arguments.dark else arguments.flat
        chosen.append(batch.Divide(flat))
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
