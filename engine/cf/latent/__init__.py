"""Latent factor methods, which give each item and each history a short vector."""
