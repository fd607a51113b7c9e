"""Run a Python program with the drop-in installed, in its multiprocessing workers too."""

import argparse
import builtins
import io
import multiprocessing
import pkgutil
import runpy
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from ._workers import Installed


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m imgops.pil",
        "%(prog)s (SCRIPT | -m MODULE) [ARGUMENT ...]",
        __doc__,
        allow_abbrev=False,
    )
    parser.add_argument("-m", action="store_true", help="treat the program as the name of a module")
    parser.add_argument(
        "program", help="the script or module to run; later arguments are passed to it"
    )
    count = 2 if sys.argv[1:2] == ["-m"] else 1
    options = parser.parse_args(sys.argv[1 : 1 + count])
    del sys.argv[:count]
    program = options.program
    if not (find_spec(program.partition(".")[0] or "_") if options.m else Path(program).exists()):
        parser.error(f"there is no {'module' if options.m else 'file'} {program!r}")
    # Each new Process inherits these settings, and a spawned one unpickles them.
    vars(multiprocessing.current_process())["_config"][__package__] = Installed()
    _run_as_main(program, options.m)


def _run_as_main(program: str, is_module: bool) -> None:
    """As Python does. runpy's public calls put the old `__main__` back while threads still run."""
    module = sys.modules["__main__"] = ModuleType("__main__")
    vars(module)["__builtins__"] = builtins
    run_module, path = vars(runpy)["_run_module_as_main"], Path(program).absolute()
    own_folders = 0 if sys.flags.safe_path else 1
    if is_module:
        run_module(program)
    elif pkgutil.get_importer(str(path)):  # a folder or an archive
        sys.path[:own_folders] = [str(path)]
        run_module("__main__", alter_argv=False)
    else:
        sys.path[:own_folders] = [str(path.resolve().parent)] * own_folders
        module.__file__, source = str(path), path.read_bytes()
        exec(pkgutil.read_code(io.BytesIO(source)) or compile(source, path, "exec"), vars(module))


if __name__ == "__main__":
    main()
