"""Numba kernels and their drivers: arrays in, arrays out, on a pool of threads."""
