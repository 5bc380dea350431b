"""The advisor on a store: it remembers what was shown, takes changes, and learns while it serves."""
