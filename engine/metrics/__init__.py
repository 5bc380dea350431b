"""Error and ranking measures."""
