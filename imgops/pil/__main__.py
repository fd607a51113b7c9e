"""Run a Python program with the drop-in installed, in its multiprocessing workers too."""

import argparse
import builtins
import io
import multiprocessing
import pkgutil
import re
import runpy
import shutil
import sys
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path
from types import ModuleType

from ._report import report_at_exit
from ._workers import Installed


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m imgops.pil",
        "%(prog)s [--report] (SCRIPT | COMMAND | -m MODULE) [ARGUMENT ...]",
        __doc__,
        allow_abbrev=False,
    )
    parser.add_argument("-m", action="store_true", help="treat the program as the name of a module")
    parser.add_argument(
        "program",
        help="the script, command on the PATH or module to run; later arguments are its own",
    )
    parser.add_argument(
        "--report",
        action="store_true",
        help="at exit, list the calls that ran on imgops, and those left to Pillow with the reason",
    )
    count = 1 + len([*takewhile(("-m", "--report").__contains__, sys.argv[1:])])
    options = parser.parse_args(sys.argv[1 : 1 + count])
    del sys.argv[:count]
    program = options.program
    if options.m and not find_spec(program.partition(".")[0] or "_"):
        parser.error(f"there is no module {program!r}")
    if not (options.m or Path(program).is_file() or Path(program, "__main__.py").is_file()):
        if not (command := shutil.which(program)):
            parser.error(f"there is no file or command {program!r}")
        if not _is_python(command):
            parser.error(f"{command} is not a Python program")
        program = sys.argv[0] = command
    # Each new Process inherits these settings, and a spawned one unpickles them.
    installed = Installed(report_at_exit() if options.report else None)
    vars(multiprocessing.current_process())["_config"][__package__] = installed
    _run_as_main(program, options.m)


def _is_python(command: str) -> bool:
    """pip starts a command with a line or two that name Python. On Windows it is an archive."""
    with Path(command).open("rb") as file:
        start = file.readline(4096) + file.readline(4096)
    return bool(re.match(rb"#!(.*\n'''exec')?.*python", start) or pkgutil.get_importer(command))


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
