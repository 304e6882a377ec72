"""Judging whether sentences, in a given order, make a text."""
