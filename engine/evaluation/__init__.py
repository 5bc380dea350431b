"""Experiments and their plots."""
