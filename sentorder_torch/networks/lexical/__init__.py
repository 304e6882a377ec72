"""A small network over words, and its kernels."""
