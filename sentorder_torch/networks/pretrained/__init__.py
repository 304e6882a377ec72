"""Networks that are built on a pretrained transformer."""
