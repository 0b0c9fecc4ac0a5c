"""The crash campaign: real sessions under injected faults, then an audit of the palace."""
