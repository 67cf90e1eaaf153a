# @package _global_
# Subtypes in the signal that layers share, with K tested against no structure.
defaults:
  - override /autoencoder: shared
  - override /cluster: shared
  - override /classifier: shared

method_name: shared
