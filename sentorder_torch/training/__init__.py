"""Fitting a model to a corpus."""

from .fitting import fit

__all__ = ["fit"]
