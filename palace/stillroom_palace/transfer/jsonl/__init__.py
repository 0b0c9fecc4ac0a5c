"""The lossless JSON Lines export, written and read back."""
