"""Regressions: `ease` from items to items, and a `classifier` for each user."""
