"""Items for a person, from all the knowledge sources."""
