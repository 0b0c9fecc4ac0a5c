"""`stillroom diagnose`: the part that runs in the caller's process."""
