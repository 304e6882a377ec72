"""Source articles, and finding a summary's sentences in them."""
