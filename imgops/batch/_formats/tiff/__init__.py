"""TIFF, through tifffile: pages, stacks, and every sample type."""

from imgops.batch._formats.tiff.reader import read, survey
from imgops.batch._formats.tiff.writer import write, write_to

__all__ = ["read", "survey", "write", "write_to"]
