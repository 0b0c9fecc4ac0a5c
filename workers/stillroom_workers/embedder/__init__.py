"""Embedding on other machines: the writer lends out texts, and embedders send their vectors back."""
