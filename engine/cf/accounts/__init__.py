"""Recommending to an account that several people share."""
