"""Compiled kernels, seeds, and the executor: threads, processes or Dask."""
