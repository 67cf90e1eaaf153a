# For comparison: Ward's hierarchical clustering, run once.
algorithm: hierarchical
consensus: false
choose_by: silhouette
