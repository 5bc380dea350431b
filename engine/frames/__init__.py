"""YAML to immutable frames."""
