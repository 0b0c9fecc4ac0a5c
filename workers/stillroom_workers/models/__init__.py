"""The embedding model, the reranker and the judge."""
