"""Numba kernels and their drivers: arrays in, arrays out, on a pool of threads.

Groundwork:    jit, threads, progress, arrays, intrinsics, vectors, hashing, sorting, gathering
Reading:       objects, lines, quotes
Itemsets:      database and projection; depth_first, search and findings; levelwise and counting
Rules:         rules, set_index, fisher
Discovery:     screening, strata, mantel_haenszel, redundancy
Recommending:  ridge, ranking, shortlist
The drop-in:   frozensets
"""
