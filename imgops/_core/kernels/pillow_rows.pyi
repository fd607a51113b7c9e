from .raster import Raster, WritableRaster

def image_raster(
    core: object, offsets: tuple[int, int], sample_bytes: int, kind: str
) -> Raster: ...
def new_image_raster(
    core: object, offsets: tuple[int, int], sample_bytes: int, kind: str
) -> WritableRaster: ...
