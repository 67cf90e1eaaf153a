# For comparison: a Gaussian mixture, run once.
algorithm: gmm
consensus: false
choose_by: silhouette
