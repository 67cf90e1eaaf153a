# SVM, forest and FFNN on each input, then decision-level fusion.
source: features
learners: [svm, forest, ffnn]
fusions: [linear, logistic, ffnn]
folds: 5
svm:
  costs: [0.1, 1, 10, 100]
  gammas: [0.03, 0.1, 0.3, 1]
forest:
  features: [sqrt, 0.3]
  leaf_sizes: [1, 3]
ffnn:
  learning_rates: [0.1, 0.01, 0.001, 0.0001, 0.00001]
