"""A kernel for each algorithm. _plan.py chooses between them."""

from typing import TYPE_CHECKING

from imgops._core.dispatch import lazy_kernels

if TYPE_CHECKING:
    from . import bitset as bitset
    from . import extrema as extrema
    from . import histogram as histogram
    from . import middles as middles
    from . import network as network
    from . import network_3x3 as network_3x3
    from . import outliers as outliers
    from . import pivot as pivot
    from . import residue as residue
    from . import selection as selection
    from . import threshold_decomposition as threshold_decomposition
else:
    __getattr__ = lazy_kernels(__name__)
