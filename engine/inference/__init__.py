"""The Experta rules and their compiled tables."""
