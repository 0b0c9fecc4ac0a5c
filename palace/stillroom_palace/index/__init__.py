"""Embedding models, the stored vectors and the disposable index over them."""
