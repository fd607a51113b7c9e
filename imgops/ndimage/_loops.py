"""The table of SciPy's compiled loops that are replaced."""

from collections.abc import Callable
from typing import Any

from scipy.ndimage import _filters

from . import _convolve, _probes, _rank
from ._probes import Probe


class Loop:
    """`ours` has the arguments of SciPy's loop, and returns NotImplemented to hand a call back."""

    def __init__(self, stock: Callable[..., Any], ours: Callable[..., Any], probe: Probe) -> None:
        self.stock, self.ours, self.probe = stock, ours, probe
        self._agrees: bool | None = None

    @property
    def is_exact(self) -> bool:
        if self._agrees is None:
            self._agrees = _probes.passes(self.probe, self.ours, self.stock)
        return self._agrees

    def __call__(self, *arguments: Any) -> Any:
        result = self.ours(*arguments) if self.is_exact else NotImplemented
        return self.stock(*arguments) if result is NotImplemented else result


class Extension:
    """One of SciPy's compiled modules, but for some of its loops."""

    def __init__(self, stock: Any, **replacements: tuple[Callable[..., Any], Probe]) -> None:
        self.stock = stock
        self.loops = {
            name: Loop(getattr(stock, name), *row)
            for name, row in replacements.items()
            if hasattr(stock, name)
        }

    def __getattr__(self, name: str) -> Any:
        return self.loops.get(name) or getattr(self.stock, name)


_ND_IMAGE = Extension(
    _filters._nd_image,
    correlate1d=(_convolve.correlate1d, _probes.correlate1d),
    correlate=(_convolve.correlate, _probes.correlate),
    uniform_filter1d=(_convolve.uniform_filter1d, _probes.uniform_filter1d),
    min_or_max_filter1d=(_rank.min_or_max_filter1d, _probes.min_or_max_filter1d),
    min_or_max_filter=(_rank.min_or_max_filter, _probes.min_or_max_filter),
    rank_filter=(_rank.rank_filter, _probes.rank_filter),
    binary_erosion=(_rank.binary_erosion, _probes.binary_erosion),
)
vars(_ND_IMAGE)["binary_erosion2"] = _rank.binary_erosion2

EXTENSIONS = {"_nd_image": _ND_IMAGE}
if hasattr(_filters, "_rank_filter_1d"):  # from SciPy 1.15
    EXTENSIONS["_rank_filter_1d"] = Extension(
        _filters._rank_filter_1d, rank_filter=(_rank.rank_filter_1d, _probes.rank_filter_1d)
    )
