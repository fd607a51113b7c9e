"""Choose the build of the kernels for this CPU.

An operation's `kernels` folder has a subfolder of builds for each instruction set. Those that the
CPU can run join the package's search path, best first, so a plain import finds the right build.
"""

import os
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from . import arguments, forks
from .kernels import plans
from .kernels.cpu import supported_isas
from .kernels.tiles import HAS_OPENMP
from .threads import get_num_threads

ISAS = supported_isas()

_isa = os.environ.get("IMGOPS_ISA") or ISAS[-1]  # checked on use, where a program can report it
_packages: list[ModuleType] = []


def lazy_kernels(package: str) -> Callable[[str], ModuleType]:
    """Return a `kernels` package's __getattr__, which imports each kernel when it is first used."""
    _packages.append(sys.modules[package])
    _search_builds(sys.modules[package])

    def kernel(name: str) -> ModuleType:
        with forks.postponed():
            if not find_spec(f"{package}.{name}"):
                raise AttributeError(f"module {package!r} has no attribute {name!r}")
            checked_isa()
            return import_module(f"{package}.{name}")

    return kernel


def checked_isa() -> str:
    return arguments.choice("IMGOPS_ISA", _isa, ISAS)


def _search_builds(package: ModuleType) -> None:
    folder, best = package.__path__[0], ISAS.index(_isa) if _isa in ISAS else 0
    package.__path__[1:] = [folder + os.sep + isa for isa in ISAS[best::-1]]


def use(isa: str) -> None:
    """Change the instruction set of later calls, for the tests."""
    global _isa
    _isa = arguments.choice("isa", isa, ISAS)
    plans.forget()
    for package in _packages:
        builds = tuple(package.__path__[1:])
        for name, module in list(vars(package).items()):
            if isinstance(module, ModuleType) and str(module.__file__).startswith(builds):
                delattr(package, name)
                del sys.modules[module.__name__]
        _search_builds(package)


def info() -> dict[str, Any]:
    """Describe how the kernels run on this machine.

    Returns
    -------
    dict
        ``"isa"``, the instruction set in use; ``"isas"``, those that this CPU can run, slowest
        first; ``"threads"``, as `get_num_threads`; and ``"openmp"``, whether the build has threads.
        The environment variable ``IMGOPS_ISA`` forces an instruction set.

    Raises
    ------
    ValueError
        If ``IMGOPS_ISA`` or ``IMGOPS_NUM_THREADS`` has a value that cannot be used.

    Examples
    --------
    >>> import imgops
    >>> about = imgops.info()
    >>> about["isa"] in about["isas"]
    True
    """
    isa = checked_isa()
    return {"isa": isa, "isas": list(ISAS), "threads": get_num_threads(), "openmp": HAS_OPENMP}
