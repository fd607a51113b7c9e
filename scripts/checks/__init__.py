"""Checks too slow or too demanding for every change. docs/architecture.md lists them."""
