"""Whole jobs of the command and of `batch.convert`, timed as processes beside libvips."""
