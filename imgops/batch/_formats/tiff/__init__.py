"""TIFF, through tifffile: pages, stacks, and every sample type."""

from imgops.batch._formats.tiff.reader import Reader
from imgops.batch._formats.tiff.writer import write

__all__ = ["Reader", "write"]
