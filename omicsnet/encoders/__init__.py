"""One file for each encoder, and what the neural ones have in common."""
