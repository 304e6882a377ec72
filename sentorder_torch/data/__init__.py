"""Checked extracts, their batches as tensors, and plain results."""
