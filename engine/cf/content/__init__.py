"""Content-based recommendation, from a table of the items' attributes."""
