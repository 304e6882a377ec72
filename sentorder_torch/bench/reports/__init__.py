"""A benchmark's report, and the formats that it is written in."""
