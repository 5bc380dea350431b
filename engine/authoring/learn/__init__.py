"""Stereotypes proposed from users and their ratings. `learning.learn` is the way in."""
