"""What every kernel builds on: views, rasters, borders, the tile loop and vectors."""
