"""Tools for the expert who writes the knowledge."""
