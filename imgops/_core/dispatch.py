"""Choose the build of the kernels for this CPU, and import each kernel when it is first used."""

import os
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _arguments
from ._kernels.cpu import supported_isas
from ._kernels.tiles import HAS_OPENMP
from ._threads import get_num_threads

ISAS = supported_isas()


class Kernels:
    """The compiled modules of one instruction set, as attributes."""

    if TYPE_CHECKING:
        from ._kernels import (
            bitset,
            depth,
            direct,
            extrema,
            half,
            histogram,
            levels,
            multiply,
            nearest,
            network,
            pivot,
            reduce,
            resample,
            selection,
            threshold,
            upsample,
        )

    def use(self, isa: str) -> None:
        _arguments.choice("IMGOPS_ISA", isa, ISAS)
        vars(self).clear()
        self.isa = isa

    def __getattr__(self, name: str) -> ModuleType:
        if name.startswith("_"):
            raise AttributeError(name)
        level = self.isa if name == "resample" else self.isa.removesuffix("vnni")  # as in setup.py
        module = vars(self)[name] = import_module(f"imgops._kernels.{level}.{name}")
        return module


kernels = Kernels()
kernels.use(os.environ.get("IMGOPS_ISA") or ISAS[-1])


def info() -> dict[str, Any]:
    """Return the instruction set in use, those this CPU can run, and how calls are threaded."""
    return {
        "isa": kernels.isa,
        "isas": list(ISAS),
        "threads": get_num_threads(),
        "openmp": HAS_OPENMP,
    }
