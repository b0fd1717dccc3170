"""From measured values to the matrix that is analysed."""
