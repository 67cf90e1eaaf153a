# Consensus k-means over refits of the embedding, with K by evidence. These are the defaults.
