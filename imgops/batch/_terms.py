"""Naming an option as the caller writes it: a keyword in Python, and a flag in a command."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeAlias

Flags: TypeAlias = Mapping[str, str]  # for a keyword, or for a keyword with its value

_flags: ContextVar[Flags | None] = ContextVar("flags", default=None)


@contextmanager
def using(flags: Flags) -> Iterator[None]:
    token = _flags.set({**current(), **flags})
    try:
        yield
    finally:
        _flags.reset(token)


def current() -> Flags:
    return _flags.get() or {}


def term(keyword: str) -> str:
    """Turn ``max_pixels`` or ``existing='skip'`` into its flag, or in Python quote it."""
    flags, (name, _, value) = current(), keyword.partition("=")
    if keyword not in flags and name in flags:
        return flags[name] + " " + value.strip("'")
    return flags.get(keyword, f"`{keyword}`")
