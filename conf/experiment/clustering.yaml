# @package _global_
# Three clustering algorithms on one embedding, each with and without consensus.
defaults:
  - override /method: khadirnaikar2023

k: 5
stop_after: cluster

cluster:
  choose_by: silhouette  # PAC needs a consensus

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      cluster.algorithm: kmeans,hierarchical,gmm
      cluster.consensus: true,false
