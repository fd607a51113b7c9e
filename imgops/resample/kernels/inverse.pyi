from typing import Never, final

from imgops._core.kernels.raster import Raster

@final
class Inverse:
    def __init__(self, matrix: Raster) -> None: ...
    def __call__(self, /, *args: Never, **kwargs: Never) -> None: ...
