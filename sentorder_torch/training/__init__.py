"""Fitting a model to a corpus."""

from .recipes import fit

__all__ = ["fit"]
