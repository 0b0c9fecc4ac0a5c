"""Making a sound palace from a damaged file, its snapshots and the transcripts."""
