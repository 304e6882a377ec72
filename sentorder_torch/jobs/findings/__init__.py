"""What `sentorder check` found, as lines, as JSON and as a page."""
