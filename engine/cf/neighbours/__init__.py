"""Nearest-neighbour methods: `ib`, `item-knn` and `user-knn`."""
