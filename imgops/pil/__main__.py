"""Run a Python program with the drop-in installed, in its multiprocessing workers too."""

import argparse
import multiprocessing
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path

from ._workers import Installed


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m imgops.pil",
        "%(prog)s (SCRIPT | -m MODULE) [ARGUMENT ...]",
        __doc__,
        allow_abbrev=False,
    )
    parser.add_argument("-m", action="store_true", help="the program is a module")
    parser.add_argument("program", help="the script or module; all that follows is its own")
    count = 2 if sys.argv[1:2] == ["-m"] else 1
    options = parser.parse_args(sys.argv[1 : 1 + count])
    del sys.argv[:count]
    program = options.program
    if not (find_spec(program.partition(".")[0] or "_") if options.m else Path(program).exists()):
        parser.error(f"there is no {'module' if options.m else 'file'} {program!r}")
    # Each new Process inherits these settings, and a spawned one unpickles them.
    vars(multiprocessing.current_process())["_config"][__package__] = Installed()
    if options.m:
        runpy.run_module(program, run_name="__main__", alter_sys=True)
    else:
        if not sys.flags.safe_path:
            sys.path[0] = str(Path(program).resolve().parent)
        runpy.run_path(program, run_name="__main__")


if __name__ == "__main__":
    main()
