"""From a user's options to kernel calls, and from the kernels' arrays to results."""
