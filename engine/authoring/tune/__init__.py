"""Comparing beliefs with feedback, and proposing changes to the YAML."""
