algorithm: my_parts.CorrelationLinkage
resamples: 20
max_k: 5
