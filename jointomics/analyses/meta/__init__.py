"""``meta``: meta-analysis of genes."""
