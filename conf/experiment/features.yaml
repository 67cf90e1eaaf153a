# @package _global_
# The ablation of Khadirnaikar et al. (2023): 1,000 to 4,000 features from each wide layer.
defaults:
  - override /method: khadirnaikar2023

k: 5
stop_after: cluster

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      prepare.top_features: 1000,2000,3000,4000
