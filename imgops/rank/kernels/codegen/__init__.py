"""Generates the selection networks when the package is built."""
