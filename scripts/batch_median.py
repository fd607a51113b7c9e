"""Remove speckles from every picture in a folder, or only its hot pixels.

python batch_median.py scans -o clean --size 5
python batch_median.py frames -o fixed --threshold 500
"""

import argparse
from functools import partial

import imgops
from imgops import batch


def steps(arguments: argparse.Namespace) -> list[batch.Step]:
    if arguments.size < 1:
        raise ValueError(f"--size must be at least 1, not {arguments.size}")
    median = partial(imgops.median_filter, size=arguments.size, nan="omit")
    return [partial(median, threshold=arguments.threshold)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--size", type=int, default=3, help="the window's side (default: 3)")
    parser.add_argument(
        "--threshold", type=float, help="change only samples further than this from their median"
    )
    raise SystemExit(batch.run_command(parser, steps))
