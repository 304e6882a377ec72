"""Markdown and plain prose: where their sentences are, and the same text with some of them moved."""
