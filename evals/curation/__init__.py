"""How well curation reads real transcripts: `python -m evals.curation DATA_FOLDER`."""
