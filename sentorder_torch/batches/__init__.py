"""Extracts, or the caller's embeddings, as tensors."""
