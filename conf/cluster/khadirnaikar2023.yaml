# Consensus k-means, with K by the lowest PAC.
always_try_all: true
adaptive: false
choose_by: pac
