"""Users' data files to typed tables."""
