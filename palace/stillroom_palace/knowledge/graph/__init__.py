"""The knowledge graph: facts with their time of validity, tunnels between rooms, and diaries."""
