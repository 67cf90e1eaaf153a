# Consensus k-means, with K by the lowest PAC.
always_try_all: true
by_direction: false
choose_by: pac
