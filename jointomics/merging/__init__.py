"""Ways to put cohorts on one scale: Z-scores, ComBat and ranks."""
