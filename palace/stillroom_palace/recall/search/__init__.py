"""Finding passages: keywords, vectors, ranking and packing."""
