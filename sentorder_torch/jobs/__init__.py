"""Long runs from files to a file: chunks, workers, resuming and ranks."""
