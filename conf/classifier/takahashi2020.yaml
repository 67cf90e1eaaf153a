# L2 logistic regression on each layer's selected codes, scored over five 80/20 splits.
learners: [logistic]
logistic:
  costs: [1]
folds: 5
test_share: 0.2
test_splits: 5
