kind: own
network: my_parts.AttentionAutoencoder
widths: [16]
parameters: {heads: 2}
