"""The ways to fit a model, one a file."""
