"""A palace made by MemPalace."""
