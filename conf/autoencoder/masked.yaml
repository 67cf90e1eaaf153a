# A denoising joint autoencoder that rebuilds hidden layers and features.
kind: masked
