"""How well Stillroom recalls, beside baselines and a peer: `python -m evals.recall DATA_FOLDER`."""
