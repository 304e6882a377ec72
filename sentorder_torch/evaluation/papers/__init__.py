"""The experiments of the two papers, on the nearest public corpora."""
