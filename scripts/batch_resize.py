"""Make several sizes of every picture from one decode, each size in a subfolder.

python batch_resize.py photos -o web --sizes 320,800,1600 --format webp --metadata web
"""

import argparse

from imgops import batch


def sides(text: str) -> list[int]:
    return [int(side) for side in text.split(",")]


def steps(arguments: argparse.Namespace) -> dict[str, list[batch.Step]]:
    return {str(side): [batch.Resize(f"{side}x{side}")] for side in arguments.sizes}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--sizes",
        type=sides,
        default="320,800,1600",
        metavar="N,N,...",
        help="the longer side of each output (default: %(default)s)",
    )
    raise SystemExit(batch.run_command(parser, steps))
