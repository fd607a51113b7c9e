"""Put our loops under SciPy's own Python code, which goes on checking and arranging the arguments.

`imgops.ndimage` has second copies of SciPy's modules, so that it changes nothing in SciPy itself.
"""

import inspect
from collections.abc import Callable
from importlib import import_module
from importlib.util import module_from_spec
from types import ModuleType, SimpleNamespace
from typing import Any

from scipy import ndimage

from ._calls import SCIPY

_NAMES = "_filters", "_morphology", "_interpolation"
_STOCK = [import_module(f"scipy.ndimage.{name}") for name in _NAMES]


def functions(package: str) -> dict[str, Callable[..., Any]]:
    """Every public function: from the copies if they have it, and otherwise SciPy's own."""
    filters, morphology, _ = copies = [_copy_of(module) for module in _STOCK]
    vars(morphology)["_filters"] = filters
    found = {name: getattr(ndimage, name) for name in ndimage.__all__}
    for module in copies:
        _replace_loops(module)
        for name in module.__all__:
            if inspect.isfunction(function := getattr(module, name)):
                function.__module__ = package  # where pickle will find it
                found[name] = function
    return found


def _copy_of(module: ModuleType) -> ModuleType:
    assert module.__spec__ and module.__spec__.loader
    copy = module_from_spec(module.__spec__)
    module.__spec__.loader.exec_module(copy)
    return copy


def _replace_loops(copy: ModuleType) -> None:
    """Give it stand-ins for the compiled modules that it imports."""
    for name, value in list(vars(copy).items()):
        if loops := {row.name: row.run for row in SCIPY.rows if row.owner is value}:
            setattr(copy, name, SimpleNamespace(**vars(value) | loops))
