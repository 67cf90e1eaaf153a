cohort: cohort
include: {}
exclude: []
out: shared
reference: null
method_name: shared
labels: null
outcome: null
covariates: null
folds: null
times: null
layers: null
features: null
features_in: null
k: 2
seed: 0
threads: 1
stop_after: verdict
rank_by: replication
within:
  run: null
  subtype: null
prepare:
  scaling: adaptive
  top_features: 5000
  max_zero_share: 0.5
  max_missing_share: 0.2
  max_patient_missing_share: 0.9
  imputation: mean
  neighbours: 5
  coding_only: false
  probes: filter
  follow_up_days: null
  sex_chromosomes: drop
  set_aside:
  - duplicates
  - normals
  study: study
  remove: []
autoencoder:
  kind: shared
  widths:
  - 8
  - 4
  members: null
  activation: gelu
  dropout: 0.0
  hidden_layers: 0.3
  hidden_inputs: 0.3
  features_per_patient: 0.25
  max_inputs: 128
  weight_l2: 0.0
  activity_l1: 0.0
  kl_weight: 0.03
  temperature: 0.5
  optimiser: adam
  learning_rate: 0.005
  learning_rate_decay: 0.0
  batch_size: 128
  max_epochs: null
  patience: 5
  validation_share: 0.1
  pac_every: null
  start_from: null
  network: null
  parameters: {}
  axes: 20
  components: 40
  flatten: 15
  network_share: null
  nonlinear: true
screen:
  enabled: false
  endpoint: os
  p: 0.01
  top: 3
  top_p: 0.05
  permutations: 999
  stop_after_exceeding: 20
  independent_of: null
  controls: null
  control_permutations: 199
cluster:
  algorithm: kmeans
  parameters: {}
  consensus: true
  min_k: 2
  max_k: 3
  always_try_all: false
  resamples: 20
  resample_share: 0.8
  max_draw: 2000
  refits: 20
  adaptive: true
  view: directions
  pac_bounds:
  - 0.1
  - 0.9
  choose_by: evidence
  min_share: 0.02
  skip_if_repeats: null
  repeat_threshold: 0.5
classifier:
  inputs: null
  source: codes
  learners:
  - logistic
  own_learners: {}
  fusions:
  - linear
  scheme: out_of_fold
  holdout_share: 0.4
  folds: 3
  test_share: 0.1
  test_splits: 1
  max_rows: 2400
  refit_patients: 150
  selection:
    level: 0.05
    min_features: 10
    max_features: 200
    min_beta_sd: 0.2
  logistic:
    costs:
    - 0.03
    - 0.3
    - 3.0
  svm:
    costs:
    - 1.0
    - 10.0
    gammas:
    - 0.3
  forest:
    trees: 100
    features:
    - sqrt
    leaf_sizes:
    - 1
  ffnn:
    learning_rates:
    - 0.1
    - 0.01
    dropout: 0.1
    activity_l2: 0.0001
    weight_l1: 1.0e-05
    batches: 6
    max_epochs: 60
    patience: 6
head:
  components: 32
  balance: 0.5
  folds: 3
  network: true
  width: 64
  dropout: 0.3
  learning_rate: 0.01
  max_epochs: 60
  patience: 5
verdict:
  level: 0.05
  refits: 5
  seeds: 2
prognosis:
  strata: null
  treatment: null
  censor_at_days: null
  min_expected_events: 10
  permutations: 9999
  folds: 5
describe:
  fdr: 0.05
  marker_effect: 0.5
  genes: []
  tracks: null
  drivers: null
  cancer_types: []
  min_mutated_share: 0.03
  copy_number_threshold: 0.3
  copy_number_p: 0.01
  min_signature_share: 0.5
  signature: null
  fractions: null
  fraction_log2_fold_change: 1.0
  gene_sets: null
  set_size:
  - 10
  - 500
  permutations: 1000
  null_cohorts: 39
drivers:
  layers: null
  folds: 5
  max_features: 500
  rounds: 100
  top: 15
  xgboost_rate: 0.2
  xgboost_depth: 3
  xgboost_subsample: 0.5
  lightgbm_rate: 0.05
  lightgbm_leaves: 10
  lightgbm_bins: 256
panel:
  enabled: false
  sizes:
  - 5
  - 10
  - 20
  - 50
  tolerance: 0.02
  folds: 5
report:
  title: null
  names: {}
  order: []
  colours: {}
  formats:
  - svg
  umap: false
  map_patients: 1000
trainer:
  accelerator: auto
  devices: 1
  precision: 32-true
  checkpoint_seconds: 30.0
logger:
  kind: csv
  project: omicsnet
  entity: null
  group: null
  offline: false
  send_patient_data: false
  send_paths: false
  send_model: false
