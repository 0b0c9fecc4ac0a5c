"""Rules over wordings. They read text and nothing else."""
