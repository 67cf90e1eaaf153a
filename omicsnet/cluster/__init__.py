"""Consensus clustering, the evidence for clusters, and the choice of K."""
