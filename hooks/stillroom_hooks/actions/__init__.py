"""What a hook does, the same for every host."""
