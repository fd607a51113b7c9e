"""The table of SciPy's compiled loops that the drop-in replaces."""

import scipy
from scipy.ndimage import _filters, _nd_image

from imgops._core.replacements import DropIn, Function, Probe

from . import _convolve, _interpolation, _probes, _rank

SCIPY = DropIn("SciPy", scipy)

_INDEPENDENT_LOOPS: list[tuple[str, Function, Probe]] = [
    ("correlate1d", _convolve.correlate1d, _probes.correlate1d),
    ("correlate", _convolve.correlate, _probes.correlate),
    ("uniform_filter1d", _convolve.uniform_filter1d, _probes.uniform_filter1d),
    ("min_or_max_filter1d", _rank.min_or_max_filter1d, _probes.min_or_max_filter1d),
    ("min_or_max_filter", _rank.min_or_max_filter, _probes.min_or_max_filter),
    ("rank_filter", _rank.rank_filter, _probes.rank_filter),
    ("zoom_shift", _interpolation.zoom_shift, _probes.zoom_shift),
    ("geometric_transform", _interpolation.geometric_transform, _probes.geometric_transform),
    ("spline_filter1d", _interpolation.spline_filter1d, _probes.spline_filter1d),
]

# The loops are private, so any version of SciPy may lack one.
for name, ours, probe in _INDEPENDENT_LOOPS:
    if hasattr(_nd_image, name):
        SCIPY.add(_nd_image, name, ours, probe)
if hasattr(_nd_image, "binary_erosion") and hasattr(_nd_image, "binary_erosion2"):
    # Only our binary_erosion2 can go on from what our binary_erosion returns.
    rest = SCIPY.add(_nd_image, "binary_erosion2", _rank.binary_erosion2, _probes.binary_erosion2)
    SCIPY.add(_nd_image, "binary_erosion", _rank.binary_erosion, _probes.binary_erosion, needs=rest)
if hasattr(getattr(_filters, "_rank_filter_1d", None), "rank_filter"):  # from SciPy 1.15
    SCIPY.add(_filters._rank_filter_1d, "rank_filter", _rank.rank_filter_1d, _probes.rank_filter_1d)
