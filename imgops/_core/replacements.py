"""Replace another library's functions with ours, where a probe finds that the results agree."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any

Function = Callable[..., Any]
Probe = Callable[[Function, Function], bool]  # of ours and the library's: whether they agree

RAN = ""  # in the place of a reason
NOT_OURS = "not a call that imgops replaces"  # such a call is not reported

# Shared by all threads, since that is quickest. At worst, a count goes to another reason.
_reason = RAN


def hand_back(reason: str) -> None:
    """Say why our function is about to return None, if it is not for unusual arguments."""
    global _reason
    _reason = reason


class DropIn:
    """The table of one library's functions that are replaced."""

    def __init__(
        self,
        name: str,
        package: ModuleType,
        is_known: Callable[[], bool] = lambda: True,
        explain: Callable[[tuple[Any, ...]], str] | None = None,
    ) -> None:
        """Calls are counted if there is `explain`, which gives the usual reason to hand back."""
        self.name, self.package, self._is_known, self.explain = name, package, is_known, explain
        self.log: Callable[[str, str], None] | None = None  # is told of each call too
        self.rows: list[Replacement] = []
        self._is_supported: bool | None = None

    def add(
        self,
        owner: Any,
        name: str,
        ours: Function,
        probe: Probe,
        needs: "Replacement | None" = None,
    ) -> "Replacement":
        self.rows.append(Replacement(self, owner, name, ours, probe, needs))
        return self.rows[-1]

    def install(self) -> None:
        # All are probed first, since the library's functions may call each other.
        for row in [row for row in self.rows if row.is_exact]:
            row.install()

    def uninstall(self) -> None:
        for row in reversed(self.rows):
            row.uninstall()

    @property
    def is_supported(self) -> bool:
        if self._is_supported is None:
            if not (is_known := self._is_known()):
                self.warn("does not support", "every call")
            self._is_supported = is_known
        return self._is_supported

    def warn(self, problem: str, calls: str) -> None:
        warnings.warn(
            f"imgops {problem} {self.name} {self.package.__version__},"
            f" so {self.name} will run {calls} itself, at its usual speed",
            RuntimeWarning,
            stacklevel=1,  # the caller may be any depth away, inside the library
        )


class Replacement:
    """One row: the library's function `owner.name`, which is `stock`, and ours.

    `ours` takes the same arguments, and returns None to hand a call back. Where `stock` works in
    place and returns None itself, `ours` returns True. A row is used only with the one it `needs`.

    `patch` is what `install` puts in the library, and `run` is the same call without installing.
    """

    def __init__(
        self,
        drop_in: DropIn,
        owner: Any,
        name: str,
        ours: Function,
        probe: Probe,
        needs: "Replacement | None",
    ) -> None:
        self.drop_in, self.owner, self.name = drop_in, owner, name
        self.ours, self.probe, self.needs = ours, probe, needs
        self.stock: Function = vars(owner)[name]
        self.title = f"{owner.__name__.rpartition('.')[2]}.{name}"
        self.counts: dict[str, int] = defaultdict(int)  # by reason
        self.is_installed = False
        self._agrees: bool | None = None
        self.patch, self.run = self._dispatcher(always=False), self._dispatcher(always=True)

    def _dispatcher(self, *, always: bool) -> Function:
        """Every call comes through here. A closure binds as a method, and adds only one frame."""

        drop_in, explain, counts = self.drop_in, self.drop_in.explain, self.counts

        @wraps(self.stock)
        def dispatch(*args: Any, **kwargs: Any) -> Any:
            global _reason
            if self.is_installed or (always and (self._agrees or self.is_exact)):
                _reason = RAN
                try:
                    result = self.ours(*args, **kwargs)
                except TypeError as error:
                    if error.__traceback__ and error.__traceback__.tb_next:
                        raise
                    result = None  # the arguments do not fit, which is for the library to say
                if explain:
                    reason = RAN if result is not None else _reason or explain(args)
                    counts[reason] += 1
                    if drop_in.log and reason != NOT_OURS:
                        drop_in.log(self.title, reason)
                if result is not None:
                    return None if result is True else result
            return self.stock(*args, **kwargs)

        return dispatch

    @property
    def is_exact(self) -> bool:
        # Python 3.11's cached_property holds a lock meanwhile, which a forked child would inherit.
        if self._agrees is None:
            can_run = self.drop_in.is_supported and (not self.needs or self.needs.is_exact)
            self._agrees = can_run and self._passes_probe()
        return self._agrees

    def _passes_probe(self) -> bool:
        if not (agrees := self.probe(self.ours, self.stock)):
            self.drop_in.warn(f"could not reproduce the results of {self.title} in", "that call")
        return agrees

    @property
    def has_failed_probe(self) -> bool:
        return self._agrees is False

    @property
    def is_patched(self) -> bool:
        return vars(self.owner)[self.name] is self.patch

    def install(self) -> None:
        """Another library's patch stays on top. If it wraps ours, it gets the speed as well."""
        current = vars(self.owner)[self.name]
        if self._is_stock(current) and (not self.needs or self.needs.is_patched):
            self.stock = current
            setattr(self.owner, self.name, self.patch)
        self.is_installed = True

    def _is_stock(self, function: Function) -> bool:
        """Not by `__module__`, which a wrapper copies."""
        module = getattr(function, "__globals__", {}).get("__name__", "")
        is_compiled = getattr(function, "__self__", None) is self.owner
        return is_compiled or module.startswith(f"{self.drop_in.package.__name__}.")

    def uninstall(self) -> None:
        if self.is_patched:
            setattr(self.owner, self.name, self.stock)
        self.is_installed = False
