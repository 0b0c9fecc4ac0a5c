"""Session hooks: the logic that all hosts share, and one thin adapter a host."""
