# A variational autoencoder with an expert for each layer.
kind: variational
