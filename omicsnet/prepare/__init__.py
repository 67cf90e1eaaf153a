"""Fitted, storable transforms from a layer's values to a network's inputs."""
