# @package _global_
# Takahashi et al. (2020): an autoencoder per layer, a survival screen, then k-means.
defaults:
  - override /autoencoder: takahashi2020
  - override /cluster: takahashi2020
  - override /classifier: takahashi2020

method_name: takahashi2020
prepare:
  scaling: patient
  top_features: null
  max_zero_share: 0.0
  probes: islands
  follow_up_days: [1, 3652.5]
screen:
  enabled: true
drivers:
  layers: auto
panel:
  enabled: true
# Each refit trains every network again.
verdict:
  seeds: 1
# The paper gives no range, and every permutation tries each K.
cluster:
  max_k: 6
