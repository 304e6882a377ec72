"""Judging orders against references, without letting the answer leak."""
