"""`scipy.ndimage`, with SciPy's signatures, values and errors, and its filters on our kernels.

Use ``from imgops import ndimage``, which changes nothing else, or `install()`.
"""

from importlib.util import find_spec as _find_spec
from typing import Any as _Any

if not _find_spec("scipy"):
    raise ImportError("imgops.ndimage needs SciPy: pip install 'imgops[scipy]'", name="scipy")

from scipy import ndimage as _stock

from . import _calls, _modules

__all__ = [*_stock.__all__, "install", "uninstall"]

vars().update(_modules.functions(__name__))


def __getattr__(name: str) -> _Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_stock, name)


def install() -> None:
    """Speed up `scipy.ndimage` itself, and so scikit-image and all else that is built on it.

    No value changes. It also reaches functions that were imported by name before.

    Examples
    --------
    >>> import imgops.ndimage, scipy.ndimage
    >>> imgops.ndimage.install()
    >>> scipy.ndimage.median_filter([1, 9, 2, 3], 3).tolist()
    [1, 2, 3, 3]
    >>> imgops.ndimage.uninstall()
    """
    _calls.SCIPY.install()


def uninstall() -> None:
    """Put back what `install` replaced.

    Examples
    --------
    >>> import imgops.ndimage, scipy.ndimage
    >>> imgops.ndimage.uninstall()
    >>> scipy.ndimage.minimum_filter([1, 9, 2, 3], 3).tolist()
    [1, 1, 2, 2]
    """
    _calls.SCIPY.uninstall()
