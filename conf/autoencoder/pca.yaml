# For comparison: principal components of the standardised features.
kind: pca
widths: [100]
