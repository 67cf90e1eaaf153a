# The axes that the layers share (regularised multiset CCA), with no network.
kind: linear
