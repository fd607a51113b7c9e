#!/usr/bin/env bash
# Have libvips, Pillow and pngcheck read what the command encodes.
# Needs the benchmark extra, and pngcheck (Debian: pngcheck).
source "$(dirname "$0")/common.sh"
cd "$root"

python -m pytest -q -n auto tests/batch/against_libvips.py
