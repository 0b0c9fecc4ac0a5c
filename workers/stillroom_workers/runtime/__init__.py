"""What any of our background processes is made of."""
