"""Speed, memory and index recall at 15,000 and 150,000 drawers."""
