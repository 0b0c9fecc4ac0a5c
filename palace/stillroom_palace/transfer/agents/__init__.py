"""The readers of agents' histories, one module a host."""
