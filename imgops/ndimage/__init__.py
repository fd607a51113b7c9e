"""A faster `scipy.ndimage`, with the same signatures, values and errors.

Use ``from imgops import ndimage``, which leaves SciPy as it is, or call `install()` to speed up
SciPy itself.
"""

from importlib.util import find_spec as _find_spec
from typing import Any as _Any

if not _find_spec("scipy"):
    raise ImportError(
        'imgops.ndimage needs SciPy; install it with: pip install "imgops[scipy]"', name="scipy"
    )

from scipy import ndimage as _stock

from . import _calls, _modules

__all__ = [*_stock.__all__, "install", "uninstall"]

vars().update(_modules.functions(__name__))


def __getattr__(name: str) -> _Any:
    if name.startswith("_"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_stock, name)


def install() -> None:
    """Speed up `scipy.ndimage` itself, and with it scikit-image and other libraries that use it.

    The results stay the same. Functions that were already imported by name get faster too.

    Warns
    -----
    RuntimeWarning
        If imgops cannot reproduce the results of one of SciPy's compiled loops. SciPy then runs
        that loop itself.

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
    """Restore the loops of SciPy that `install` replaced.

    Examples
    --------
    >>> import imgops.ndimage, scipy.ndimage
    >>> imgops.ndimage.uninstall()
    >>> scipy.ndimage.minimum_filter([1, 9, 2, 3], 3).tolist()
    [1, 1, 2, 2]
    """
    _calls.SCIPY.uninstall()
