"""Plain torch modules, and their trained weights as arrays that run without torch."""
