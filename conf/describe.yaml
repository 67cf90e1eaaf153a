# The settings of `omicsnet describe`: those of training, and where the subtypes come from.
defaults:
  - train
  - _self_

labels: null  # a table of sample and subtype,
model: null  # or a run whose model assigns the cohort,
run: null  # or a run whose report is made again
