"""The satisfiability analysis behind `check` and `diff`: is there a person of whom this holds?

space.py encodes all possible profiles as the inputs of a Boolean circuit, and encoding.py the semantics as
its gates. search.py finds a witness, a person for whom a literal is true, or proves that there is none.
"""
