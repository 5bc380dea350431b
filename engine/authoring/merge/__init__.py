"""Several experts' knowledge joined into one. `merging.merge` is the way in."""
