"""Cancer subtypes from multi-omics data."""
