"""What all kernels build on: compiling, array types, sorting, hashing and numbering."""
