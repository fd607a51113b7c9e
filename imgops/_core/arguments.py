"""Check plain arguments. Each error names the argument, what is accepted and what was given."""

import math
import numbers
import operator
import reprlib
from collections.abc import Collection, Iterable
from typing import Any

import numpy as np


def refusal(name: str, accepted: str, given: object) -> str:
    try:
        shown = reprlib.repr(given)
    except ValueError:  # an integer with too many digits to print
        shown = "a number that large"
    return f"{name} must be {accepted}, not {shown}"


def listing(options: Iterable[object]) -> str:
    *others, last = map(str, options)
    return f"{', '.join(others)} or {last}" if others else last


def is_integer(value: Any) -> bool:
    return type(value) is int or (
        isinstance(value, numbers.Integral) and not isinstance(value, bool)
    )


def integer(name: str, value: Any, lowest: int, highest: float = math.inf) -> int:
    if type(value) is int and lowest <= value <= highest:
        return value
    if is_integer(value) and lowest <= value <= highest:
        return operator.index(value)
    error = ValueError if is_integer(value) else TypeError
    raise error(refusal(name, f"an integer {_span(lowest, highest)}", value))


def _span(lowest: float, highest: float) -> str:
    return f"from {lowest} " + (f"to {highest}" if math.isfinite(highest) else "up")


def integer_pair(name: str, value: Any, highest: int, *, or_one: bool) -> tuple[int, int]:
    """Two positive integers, across and down. With `or_one`, one integer stands for both."""
    if or_one and isinstance(value, (int, np.integer)):
        both = integer(name, value, 1, highest)
        return both, both
    accepted = f"{'an integer or ' * or_one}two integers (across, down)"
    across, down = sequence(name, value, 2, accepted)
    return integer(f"{name}[0]", across, 1, highest), integer(f"{name}[1]", down, 1, highest)


def sequence(name: str, value: Any, length: int, accepted: str) -> tuple[Any, ...]:
    if not (isinstance(value, (tuple, list)) or (isinstance(value, np.ndarray) and value.ndim)):
        raise TypeError(refusal(name, accepted, value))
    if len(value) != length:
        raise ValueError(refusal(name, accepted, value))
    return tuple(value)


def number(name: str, value: Any, lowest: float = -math.inf, highest: float = math.inf) -> float:
    """A finite real number."""
    is_real = isinstance(value, (float, int, numbers.Real)) and not isinstance(value, bool)
    plain = value.item() if isinstance(value, np.generic) else value
    if is_real and lowest <= plain <= highest and abs(plain) < 2**1023:
        return float(plain)
    accepted = "a finite number"
    if math.isfinite(lowest):
        accepted += f" {_span(lowest, highest)}"
    raise (ValueError if is_real else TypeError)(refusal(name, accepted, value))


def choice(name: str, value: Any, options: Collection[str]) -> str:
    if isinstance(value, str) and value in options:
        return value
    error = ValueError if isinstance(value, str) else TypeError
    raise error(refusal(name, listing(map(repr, options)), value))


def flag(name: str, value: Any) -> bool:
    if isinstance(value, (bool, np.bool_)):
        return bool(value)
    raise TypeError(refusal(name, "True or False", value))
