"""Generates the median networks when the package is built. Not installed."""
