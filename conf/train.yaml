# The settings of `omicsnet train`. docs/settings.md lists them all.
defaults:
  - train_defaults  # every setting, from the dataclasses in omicsnet/settings/
  - _self_
  - autoencoder: shared
  - cluster: shared
  - classifier: shared
  - trainer: auto
  - logger: csv
  - method: shared  # or khadirnaikar2023, takahashi2020; each picks the first three groups
  - experiment: null  # a study to run with -m

cohort: null  # a folder of tables or a cohort.yaml; null simulates one
out: null  # the run folder; null takes a new one under runs/
reference: null  # a folder of gene tables, probe annotations and gene sets
layers: null  # such as [mrna, rppa]; null takes all
k: auto
seed: 0
threads: null  # null takes the free cores
stop_after: null  # embed, cluster, classify or verdict
