"""Upkeep: decay, the garden and its closets, and when each is due. None of it changes a drawer."""
