# An autoencoder for each layer.
kind: per_layer
widths: [500, 100]
activation: tanh
dropout: 0.5
weight_l2: 0.001
activity_l1: 0.0001
optimiser: sgd
learning_rate: 0.01
learning_rate_decay: 1.0e-6
batch_size: 32
max_epochs: 150
patience: null
validation_share: 0.2
