"""The numeric companion: collaborative and content-based filtering, in a folder for each family of methods.

`base.Recommender` is the contract that every method keeps, and `methods` finds a method by its name.
"""
