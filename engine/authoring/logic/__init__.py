"""The one analysis behind `check` and `diff`: is there a person of whom this holds?

space.py turns all possible people into input wires, conclusions.py turns the semantics into gates,
and search.py finds a person who switches a literal on, or proves that nobody does.
"""
