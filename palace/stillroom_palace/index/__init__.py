"""What search keeps beside the store: the catalog, the embedding models, the vectors and their index."""
