"""Grundy beside its peers. `make benchmarks DATA=folder` runs them all."""
