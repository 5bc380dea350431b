"""What a programmer needs to query the engine and add rules to it."""
