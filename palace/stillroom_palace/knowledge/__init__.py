"""What is read out of the record. All of it can be rebuilt, but for what users stated."""
