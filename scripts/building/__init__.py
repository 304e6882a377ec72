"""The steps of `build_models.py`."""
