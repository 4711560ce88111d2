"""Kernels for histories: SPMF text, sequential patterns, and what follows what."""
