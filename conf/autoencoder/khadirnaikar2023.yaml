# One autoencoder on all layers side by side.
kind: concatenated
widths: [2000, 1000, 500, 100]
activation: relu
optimiser: adam
learning_rate: 0.001
batch_size: 24
max_epochs: 100
patience: 5
validation_share: 0.1
