"""Numba kernels and their drivers, by what they serve: arrays in, arrays out."""
