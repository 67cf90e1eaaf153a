# @package _global_
# Do the subtypes depend on the seed? `omicsnet compare` gives the agreement between the runs.
stop_after: cluster

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(5)
