"""OME-TIFF's XML: finding each page's place in it, and making it true of what is written."""
