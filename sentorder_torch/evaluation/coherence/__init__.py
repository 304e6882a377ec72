"""Scores of texts as they stand: against people's ratings, and by the system that wrote each."""
