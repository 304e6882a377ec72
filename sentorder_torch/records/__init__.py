"""Checked extracts and plain results. Nothing here imports PyTorch."""
