# Writes consensus.json: PAC from ConsensusClusterPlus on points that the test rebuilds by formula.
# Usage: Rscript tests/reference/consensus.R > tests/reference/consensus.json
i <- seq_len(120)
points <- sapply(1:4, function(j) sin(i * i * j * 0.37) + 1.5 * (i %% 3 == j - 1))
set.seed(1)
fits <- suppressMessages(ConsensusClusterPlus:::ccRun(
  d = t(points), maxK = 6, repCount = 1000, diss = FALSE, pItem = 0.8, pFeature = 1,
  innerLinkage = "average", clusterAlg = "km", weightsItem = NULL, weightsFeature = NULL,
  distance = "euclidean", verbose = FALSE, corUse = "everything"
))
pac <- sapply(2:6, function(k) {
  pairs <- fits[[k]][lower.tri(fits[[k]])]
  mean(pairs > 0.1 & pairs <= 0.9)
})
cat(jsonlite::toJSON(list(k = 2:6, pac = pac)), "\n")
