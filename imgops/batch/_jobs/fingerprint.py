"""A digest of what steps and options do, which stays the same from one process to the next."""

import hashlib
import pickle
import sys
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
import PIL

import imgops
from imgops.batch._options import FileOptions, Options, declared

# These decide whether and where an output is written, not what it holds.
_WITHOUT_EFFECT = ("format", "max_pixels")
# Records hold digests of these. Any other option counts only where it is used, to keep them true.
_ALWAYS_LISTED = (
    *("quality", "background", "metadata", "full_decode", "progressive", "subsampling"),
    *("lossless", "depth", "colors", "frame"),
)
_CACHED = type(cache(id))


class Fingerprint(NamedTuple):
    digest: str
    is_whole: bool  # or some object would not show its state, so equal digests prove less


def of(steps: object, options: Options) -> Fingerprint:
    settings: list[object] = [options.get(name) for name in _ALWAYS_LISTED]
    settings += (
        (name, options.get(name))
        for name, option in declared(FileOptions).items()
        if name not in (*_ALWAYS_LISTED, *_WITHOUT_EFFECT) and options.get(name) != option.default
    )
    digester = _Digester()
    try:
        digester.dump((steps, [*map(str, settings)]))
    except RecursionError:
        return Fingerprint("", is_whole=False)
    return Fingerprint(digester.hash.hexdigest()[:32], digester.is_whole)


class _Digester(pickle.Pickler):
    """Pickle reaches all of an object's state. It names a function, so its code is added here."""

    def __init__(self) -> None:
        self.hash, self.is_whole = hashlib.sha256(), True
        self._seen: dict[int, object] = {}
        super().__init__(self, protocol=5)
        self.fast = True  # or the bytes would depend on which equal objects are shared

    def write(self, data: Any) -> None:
        self.hash.update(data)

    def persistent_id(self, value: Any) -> Any:
        if isinstance(value, (set, frozenset)):
            return sorted(map(repr, value))
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, _CACHED):
            return [value.__wrapped__]
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names
        if isinstance(value, (FunctionType, type)):
            return self._definition(value)
        if is_dataclass(value):  # and not what it has cached
            return type(value), [getattr(value, each.name) for each in fields(value)]
        return None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, (property, classmethod, staticmethod)):
            return tuple, ([getattr(value, "fget", None) or value.__func__],)  # type: ignore[union-attr]
        try:
            return value.__reduce_ex__(5)
        except Exception:  # a lock, an open file or a library's handle
            self.is_whole = False
            return tuple, ([type(value)],)

    def _definition(self, value: Any) -> tuple[Any, ...]:
        name = value.__module__, value.__qualname__
        if id(value) in self._seen:
            return name
        self._seen[id(value)] = value
        if isinstance(value, type):
            module = sys.modules.get(value.__module__)
            if value.__module__ != "__main__" and _is_library(getattr(module, "__file__", None)):
                return name
            own = {
                key: each
                for key, each in vars(value).items()
                if key[:2] != "__" or isinstance(each, FunctionType)
            }
            own.pop("_abc_impl", None)
            return name, value.__bases__, own
        cells = [cell.cell_contents for cell in value.__closure__ or () if _is_set(cell)]
        if _is_library(value.__code__.co_filename):
            return name, cells
        used = _used(_names(value.__code__), value.__globals__, cells)
        return name, cells, value.__code__, value.__defaults__, value.__kwdefaults__, used


def _used(names: list[str], scope: dict[str, Any], cells: list[Any]) -> list[tuple[str, Any]]:
    """Return what the names may mean in the scope, and in the user's modules that it leads to."""
    found = [(name, scope[name]) for name in names if name in scope]
    found += (("", cell) for cell in cells if isinstance(cell, ModuleType))
    seen = set()
    for _, module in found:  # which grows
        if isinstance(module, ModuleType) and module not in seen:
            seen.add(module)
            inner = vars(module)
            if not _is_library(
                inner.get("__file__") or next(iter(inner.get("__path__", ())), None)
            ):
                found += [(name, inner[name]) for name in names if name in inner]
    return found


def _is_set(cell: CellType) -> bool:
    return CellType() < cell  # type: ignore[operator,no-any-return]  # an empty one is the least


def _names(code: CodeType) -> list[str]:
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return [*code.co_names, *(name for each in inner for name in _names(each))]


@cache
def _is_library(file: str | None) -> bool:
    """A library's name stands for its code. Its globals are caches, which would vary."""
    if file is None or file.startswith("<frozen"):
        return True
    homes = [Path(str(module.__file__)).parent for module in (pickle, imgops, np, PIL)]
    path = Path(file)
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_installed or any(map(path.is_relative_to, homes))
