"""SciPy's own compiled loops, for our code to call even after `install` has replaced them."""

from types import SimpleNamespace

from scipy.ndimage import _nd_image

LOOPS = SimpleNamespace(**vars(_nd_image))
