"""Genes added to a fixed offset: the Cox lasso and componentwise boosting."""
