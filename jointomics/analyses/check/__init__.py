"""``check``: a study as the analyses will see it."""
