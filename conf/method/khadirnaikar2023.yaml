# @package _global_
# Khadirnaikar, Shukla and Prasanna (2023): one autoencoder, then consensus k-means.
defaults:
  - override /autoencoder: khadirnaikar2023
  - override /cluster: khadirnaikar2023
  - override /classifier: khadirnaikar2023

method_name: khadirnaikar2023
prepare:
  scaling: minmax
  top_features: 2000
  max_zero_share: 0.2
  max_missing_share: 0.1
  max_patient_missing_share: 0.1
  imputation: knn
  neighbours: 5
  coding_only: true
  probes: filter
# Each refit trains the network again.
verdict:
  refits: 3
  seeds: 1
