kind: concatenated
network: my_parts.LinearDecoderAutoencoder
widths: [64, 8]
batch_size: 16
learning_rate: 0.003
