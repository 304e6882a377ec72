"""Files in any format as chunks of records."""
