# Plain k-means, with K by silhouette and Calinski-Harabasz.
consensus: false
always_try_all: true
choose_by: silhouette
