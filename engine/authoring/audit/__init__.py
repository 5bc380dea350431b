"""How a knowledge base treats a population."""
