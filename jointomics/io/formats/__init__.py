"""One reader for each file format. ``detect.py`` chooses among them."""
