"""The JSON Schema and the bundled knowledge bases."""
