"""The border modes, which borders.pxd declares, for Python."""
