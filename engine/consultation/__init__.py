"""Consulting a person in their own language: the dialogue, and what a visitor is told."""
