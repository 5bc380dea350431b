"""HTTP: parse, call, show."""
