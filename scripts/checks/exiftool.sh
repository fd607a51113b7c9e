#!/usr/bin/env bash
# Have ExifTool read what the command writes, and search copies for a location.
# Needs exiftool (Debian: libimage-exiftool-perl).
source "$(dirname "$0")/common.sh"
cd "$root"

exiftool -ver
python -m pytest -q -n auto tests/batch/against_exiftool.py
