"""Compiled code. Modules with vector loops are built per instruction set: see `_dispatch`."""
