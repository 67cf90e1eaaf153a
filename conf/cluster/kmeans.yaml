# For comparison: plain k-means, run once.
algorithm: kmeans
consensus: false
choose_by: silhouette
