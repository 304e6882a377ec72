"""Work from files to files: ordering and scoring with workers, resuming and ranks; converting; and fitting."""
