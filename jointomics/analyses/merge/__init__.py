"""``merge``: batch correction alone."""
