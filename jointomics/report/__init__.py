"""The page, its style, and plots that several analyses share."""
