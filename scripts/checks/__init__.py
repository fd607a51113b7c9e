"""Checks too slow or too demanding for every change. docs/contributing.md lists them."""
