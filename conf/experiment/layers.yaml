# @package _global_
# Table 1 of Khadirnaikar et al. (2023): PAC at a fixed K for every subset of the layers, with
# the autoencoder, with PCA and with no reduction.
defaults:
  - override /method: khadirnaikar2023

k: 5
stop_after: cluster

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      # Every subset of `layers`; without it, of the cohort's layers but cnv and mutation.
      layers: subsets
      autoencoder.kind: concatenated,pca,none
