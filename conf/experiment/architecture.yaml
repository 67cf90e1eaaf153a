# @package _global_
# Khadirnaikar et al. (2023) chose their network by the smallest gap between training and
# validation loss. Their widths are 2000-1000-500-100; the rivals here are our choice.
defaults:
  - override /method: khadirnaikar2023

k: 5
stop_after: cluster
rank_by: gap

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      autoencoder.widths: >-
        [500,100],[1000,100],[1000,500,100],[2000,500,100],[2000,1000,500,100],[2000,1000,500,50]
