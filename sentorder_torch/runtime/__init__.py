"""The machine: backends, compiled kernels, threads, devices, memory and optional libraries."""
