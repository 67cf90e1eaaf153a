# One stacked classifier on the shared codes, for any subset of layers. These are the defaults.
