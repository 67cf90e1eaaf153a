# The settings of `omicsnet predict`. docs/settings.md lists them all.
defaults:
  - predict_defaults  # every setting, from omicsnet/settings/predict.py
  - _self_

model: null  # a run folder
cohort: null  # a folder of tables or a cohort.yaml
out: null  # the table of calls; null prints it
layers: null  # such as [rppa]; null takes all that the model knows
