# @package _global_
# Table 2 of Khadirnaikar et al. (2023). Each run scores every input, learner and fusion in its
# tables/; the sweep varies what the fusion learns from.
defaults:
  - override /method: khadirnaikar2023

k: 5
stop_after: classify

classifier:
  learners: [svm, forest, ffnn]
  fusions: [linear, logistic, ffnn]

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      classifier.scheme: out_of_fold,no_holdout,holdout
